/* prepare.h: changes to a write's element that make its innermost loop cheaper. */
#ifndef TLC_CPU_PREPARE_H
#define TLC_CPU_PREPARE_H

#include "compiler/ir/ir.h"

/* Multiplies by the reciprocal of a divisor that is the same all along `index` or a reduction. */
Node *with_reciprocals(Context *cx, Node *element, Node *index);
/* Appends a `let` of each part that reads memory and is the same all along `index`, and gives the
 * element that uses them. No rounding changes. */
Node *hoist_invariants(Context *cx, Node *element, Node *index, Nodes *out);
/* Whether all that the element does with the indices is to read memory, where a step along `row` is
 * as far as `pitch` steps along `column`. */
bool reads_flat(Context *cx, Node *element, Node *row, Node *column, Node *pitch);
/* Whether all that it does with the index is to read memory in order. */
bool reads_in_order(Context *cx, Node *element, Node *index);

#endif
