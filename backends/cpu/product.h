/* product.h: the loops of matrix products. */
#ifndef TLC_CPU_PRODUCT_H
#define TLC_CPU_PRODUCT_H

#include "backends/cpu/blocking.h"
#include "backends/cpu/region.h"

/* Appends the loops that write a region of which only `row` and `column` take several values. Each
 * matrix product over those two is packed, and the region is written a strip at a time, while its
 * sums are still in cache. */
void pack_products(Context *cx, const CpuMachine *machine, Region region, Node *row, Node *column,
                   Nodes *out);

#endif
