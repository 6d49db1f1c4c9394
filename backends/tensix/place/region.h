/* region.h: the body of a parallel loop, with the tensors in DRAM as memory. */
#ifndef TLC_TENSIX_REGION_H
#define TLC_TENSIX_REGION_H

#include "backends/tensix/reads.h"

/* Why a way of running a loop fails: it continues "tensix cannot". */
typedef struct {
    const char *text;
    Loc loc;
} Obstacle;

/* Keeps the first, at the current place. */
void obstruct(Context *cx, Obstacle *obstacle, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The statements are `write`s of the loop's carried tensors, `let`s of local tensors, `check`s, and
 * `for`s and `if`s that carry only local tensors and integers that depend on no data. */
typedef struct {
    Node *loop;
    Nodes indices; /* that the cores share out */
    Nodes statements;
    NodeMap locals;  /* the tensors that are not in DRAM */
    NodeMap written; /* the loop's carried variables */
    NodeMap reread;  /* those of which an iteration may read what it wrote */
    Nodes scratch;   /* of a serial region: tensors in L1, which it writes as it does DRAM */
    Obstacle obstacle;
} Region;

/* A local tensor of more tiles than `largest_local` is computed again wherever it is read. */
Region block_region_of(Context *cx, Node *loop, int64_t largest_local);
/* For one mover, an element at a time: any scalar is named or carried. */
Region serial_region_of(Context *cx, Node *loop, int64_t largest_local);

/* Whether the expression reads a tensor that is in the set. */
bool reads_any(Context *cx, Node *expression, const NodeMap *tensors);

/* The loop with its indices from `kept` on as `for` loops inside it. */
Node *with_inner_loops(Context *cx, Node *loop, size_t kept);

#endif
