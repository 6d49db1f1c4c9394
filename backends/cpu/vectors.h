/* vectors.h: makers of vector nodes. */
#ifndef TLC_CPU_VECTORS_H
#define TLC_CPU_VECTORS_H

#include "compiler/ir/ir.h"

enum { MOST_LANES = 64 };

Node *as_vector(Context *cx, Node *value, int64_t width);
/* These three serve scalars too. */
Node *spread_like(Context *cx, Node *scalar, const Node *like);
Node *ir_bitcast(Context *cx, Element element, Node *value);
Node *with_number(Context *cx, Op op, Node *value, double number);

Node *lane_of(Context *cx, Node *vector, int64_t lane);
/* A vector of these lanes of `a` and `b`, joined. */
Node *shuffled(Context *cx, Node *a, Node *b, const int64_t *picks, int64_t count);
/* Swaps rows and lanes in as many vectors as each has lanes. */
void transpose_vectors(Context *cx, Nodes vectors, Nodes *out);

#endif
