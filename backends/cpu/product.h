/* product.h: the loops of one matrix product. */
#ifndef TLC_CPU_PRODUCT_H
#define TLC_CPU_PRODUCT_H

#include "backends/cpu/blocking.h"
#include "backends/cpu/region.h"

/* Appends the loops that compute `reduction`, a product over the region's only two indices that
 * take several values. If `finish`, they write the region too, a strip at a time while it is still
 * in cache. Gives the region, with the reduction replaced by a read of its buffer. */
Region pack_product(Context *cx, const CpuMachine *machine, Region region, Node *reduction,
                    Contraction contraction, bool finish, Nodes *out);

#endif
