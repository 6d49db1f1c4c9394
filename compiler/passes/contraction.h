/* contraction.h: recognises a sum of products, however it was written. */
#ifndef TLC_CONTRACTION_H
#define TLC_CONTRACTION_H

#include "compiler/ir/ir.h"

/* The sum over `depth` of left * right, where only `left` may use `row` and only `right` may use
 * `column`. Both are any expressions. A map's other indices are batch axes. */
typedef struct {
    Node *row, *column; /* indices of the map; either is null for a matrix-vector product */
    Nodes depth;        /* the reduction's indices */
    Node *left, *right;
} Contraction;

/* Prefers the last of `indices` for the column, and the last of the rest for the row. Fails if the
 * sum is no product, or its range leaves no row and column that it does not depend on. */
bool match_contraction(Context *cx, Node *reduction, Nodes indices, Contraction *contraction);
/* The product of a term's factors that do not use the index, and of those that do; or null. */
void part_by_index(Context *cx, Node *term, const Node *index, Node *sides[2]);

#endif
