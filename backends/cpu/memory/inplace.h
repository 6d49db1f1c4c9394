/* inplace.h: what lets a tensor be overwritten rather than copied. */
#ifndef TLC_CPU_INPLACE_H
#define TLC_CPU_INPLACE_H

#include "compiler/ir/ir.h"

/* The same function, arranged so that an old value dies where it is replaced: every update is a
 * `let` of its own, and nothing reads the old value afterwards that need not. */
Node *shorten_lifetimes(Context *cx, Node *function);

/* Whether a map that is written at `origin` reads nothing of the buffer that it has changed. */
bool may_overwrite(Context *cx, Node *buffer, const Node *origin, Node *map);

/* Whether a parallel loop that fills `start` may do so in the memory of `old`: each iteration reads
 * only the part of it that it then replaces. */
bool may_fill_over(Context *cx, Node *loop, const Node *start, Node *old);

#endif
