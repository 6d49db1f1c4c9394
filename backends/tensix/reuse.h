/* reuse.h: which operands of a matmul stay in L1 while a core works through a block of results. */
#ifndef TLC_TENSIX_REUSE_H
#define TLC_TENSIX_REUSE_H

#include "backends/tensix/frame.h"
#include "backends/tensix/machine.h"

/* For each operand, the depth of the buffer that keeps it; 0 if it is read anew for each tile. The
 * left one is kept for a row of the block, and the right one for the whole block. */
typedef struct {
    int left, right;
} Reuse;

/* For one of `sum_count` sums that share L1, in a block of so many rows and columns of tiles. */
Reuse plan_reuse(Context *cx, const TensixMachine *machine, Node *sum, size_t sum_count,
                 Frame frame, int64_t rows, int64_t columns);

/* The number of tiles along the sum, or 0 if it is not one fixed range. */
int64_t fixed_depth(const Node *sum);

#endif
