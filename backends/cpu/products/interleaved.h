/* interleaved.h: products of bytes in which each result's next four terms lie together. */
#ifndef TLC_CPU_INTERLEAVED_H
#define TLC_CPU_INTERLEAVED_H

#include "backends/cpu/blocking.h"
#include "backends/cpu/region.h"

typedef struct {
    Node *row; /* the index that reuses the interleaved operand, or null */
    Node *column;
    KernelShape kernel;
} Interleaved;

/* Whether an expression has such a product, with its results along `index`. */
bool is_interleaved(Context *cx, Node *expression, Node *index);
bool match_interleaved(Context *cx, const CpuMachine *machine, Node *element, Nodes indices,
                       Interleaved *product);
/* For a region whose other indices take one value each. */
void write_interleaved(Context *cx, Region region, Interleaved product, Nodes *out);

#endif
