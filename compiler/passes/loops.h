/* loops.h: loops that say no more than one formula would. Each takes a loop whose body is fused. */
#ifndef TLC_LOOPS_H
#define TLC_LOOPS_H

#include "compiler/ir/ir.h"

/* The last value of a loop's one carried variable, if the loop only accumulates into it or into
 * one box of it, by one reduction over the whole range; else null. This is what merges a user's
 * steps along K. */
Node *loop_as_reduction(Context *cx, Node *loop);

/* The last value of a loop's one carried tensor, if each iteration writes its own span by a formula
 * that does not depend on where the spans are cut, as one update; else null. */
Node *loop_as_update(Context *cx, Node *loop);

/* The part of a loop that computes one of its carried variables; null if that needs another. */
Node *loop_carrying_only(Context *cx, Node *loop, size_t carry);

#endif
