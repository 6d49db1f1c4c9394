/* algebra.h: one canonical form for every size and index.
 *
 * An index is a polynomial over atoms: variables, floor division, modulo, min, max, and any other
 * i64 expression, taken as unknown. Equal polynomials are the same node. Arithmetic on sizes and
 * scalar parameters is assumed not to overflow; that on data may. All of these take any i64
 * scalars, and give canonical ones. */
#ifndef TLC_ALGEBRA_H
#define TLC_ALGEBRA_H

#include "compiler/ir/ir.h"

Node *index_simplify(Context *cx, Node *index);
Node *index_add(Context *cx, Node *a, Node *b);
Node *index_sub(Context *cx, Node *a, Node *b);
Node *index_mul(Context *cx, Node *a, Node *b);
Node *index_div(Context *cx, Node *a, Node *b);
Node *index_mod(Context *cx, Node *a, Node *b);
Node *index_min(Context *cx, Node *a, Node *b);
Node *index_max(Context *cx, Node *a, Node *b);
Node *index_offset(Context *cx, Node *a, int64_t amount);
Node *index_scale(Context *cx, Node *a, int64_t factor);
Node *index_ceil_div(Context *cx, Node *a, Node *b); /* b is positive */
Node *index_round_up(Context *cx, Node *a, int64_t multiple);

/* How much `index` grows with each step of `variable`: 0 if it does not depend on it, and null if
 * it does so other than linearly. */
Node *index_stride(Context *cx, Node *index, Node *variable);

/* Whether it may wrap round: arithmetic on data, or a large power or multiple of a loop index. */
bool index_may_wrap(Context *cx, Node *index);
/* The same value, as an atom that no proof looks into. */
Node *index_as_unknown(Context *cx, Node *index);
/* That if it may wrap, and else itself. A proof about a user's value must be of this. */
Node *index_sealed(Context *cx, Node *index);
/* Whether it depends on more than sizes, scalar parameters and loops over those. */
bool index_follows_data(Context *cx, Node *index);

/* Proofs, from the ranges of the variables. False means "not proved". */
bool index_proves_le(Context *cx, Node *a, Node *b);
bool index_proves_lt(Context *cx, Node *a, Node *b);
bool index_is_within(Context *cx, Node *index, Node *size); /* 0 <= index < size */
bool index_is_multiple(Context *cx, Node *index, int64_t factor);
/* Whether every subscript is in range by itself. A check before the statement says nothing where a
 * range is empty or a guard fails, so only such an expression may leave those behind. */
bool reads_in_range(Context *cx, Node *expression);
/* Whether an index takes one value at most. */
bool is_single_trip(Context *cx, Node *index);

/* A bound on `index` that is free of `variables`, over all their values, or null. It is exact for
 * an index that is linear in them, where their ranges are not empty. */
Node *index_lower_bound(Context *cx, Node *index, Nodes variables);
Node *index_upper_bound(Context *cx, Node *index, Nodes variables);

/* The number of elements of a tensor, and the row-major position of one of them. */
Node *index_element_count(Context *cx, const Node *tensor);
Node *index_flatten(Context *cx, const Node *tensor, Node *const *indices);
/* How many times a loop index goes round; not above 0 for an empty range. */
Node *index_trip_count(Context *cx, const Node *variable);

#endif
