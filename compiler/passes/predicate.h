/* predicate.h: conditions on statements, as conditions on elements. A loop that masks by an `if` or
 * by a ragged range can then be one formula. Both may write an element back unchanged, so their
 * results are only for a loop that does become a formula. */
#ifndef TLC_PASSES_PREDICATE_H
#define TLC_PASSES_PREDICATE_H

#include "compiler/ir/ir.h"

/* The loop with each `if` that only sets one scalar, or one element, as a `let`. */
Node *predicate_branches(Context *cx, Node *loop);

/* The update over the whole of each axis on which its length varies with the loops `starts`, as a
 * triangle's rows do; or as it is, if that is not safe or not worth it. */
Node *predicate_ranges(Context *cx, Node *update, Nodes starts);

#endif
