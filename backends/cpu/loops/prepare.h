/* prepare.h: changes to a write's element that make its innermost loop cheaper. */
#ifndef TLC_CPU_PREPARE_H
#define TLC_CPU_PREPARE_H

#include "compiler/ir/ir.h"

/* Multiplies by the reciprocal of a divisor that is the same all along `index` or a reduction. */
Node *with_reciprocals(Context *cx, Node *element, Node *index);
/* Appends a `let` of each part that reads memory and is the same all along `index`, and gives the
 * element that uses them. No rounding changes. */
Node *hoist_invariants(Context *cx, Node *element, Node *index, Nodes *out);

#endif
