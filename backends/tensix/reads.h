/* reads.h: how large a map can be, and which thread can work out an element. */
#ifndef TLC_TENSIX_READS_H
#define TLC_TENSIX_READS_H

#include "backends/tensix/passes.h"

enum { UNBOUNDED = INT32_MAX };

/* The most that an index can be, from 0 to UNBOUNDED. */
int64_t bound_of(Context *cx, Node *index);
static inline int64_t extent_bound(Context *cx, const Node *index) {
    return bound_of(cx, range_end(index));
}
static inline bool is_unit(const Node *index) { return is_integer_constant(range_end(index), 1); }
/* A map of one element. */
Node *map_of_one(Context *cx, Node *scalar);
/* A map's indices, without those of size 1. */
Nodes moving_indices(Context *cx, const Node *map);
/* Those of `indices` that the expression uses. */
Nodes used_among(Context *cx, Node *expression, Nodes indices);
/* The most tiles that a tensor over these indices takes, up to UNBOUNDED. */
int64_t tiles_over(Context *cx, Nodes indices);

/* Whether the compute thread has blocks of this. */
bool is_computed_on(Element element);
static inline bool reads_data(Context *cx, Node *node) { return ir_contains(cx, node, OP_AT); }
/* An `at` under casts and choices by position, or something that reads no tensor at all. */
bool is_copy(Context *cx, Node *element);
/* Whether it is free of reductions and of arithmetic on floats, so is a mover's work. */
bool is_integer_work(Context *cx, Node *element);

/* Makes each read that may be out of range give 0 there, so that it is safe anywhere. */
Node *guard_reads(Context *cx, Node *expression);
/* Keeps an index from 0 to `most`. */
Node *clamped_index(Context *cx, Node *index, Node *most);
/* Clamps the subscripts that come from data, in place. A test of one may run on another thread, so
 * cannot stop the read. */
Node **kept_inside(Context *cx, const Node *tensor, Nodes subscripts);

/* sizes.c: gives each size that a call chooses a limit, where some tensor implies one. */
Node *with_limited_sizes(Context *cx, Node *function);

#endif
