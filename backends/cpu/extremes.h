/* extremes.h: a parameter may be any i64, such as the largest for "no limit". The program's own
 * arithmetic on it may then fit where that which a pass adds would not. */
#ifndef TLC_CPU_EXTREMES_H
#define TLC_CPU_EXTREMES_H

#include "compiler/ir/ir.h"

/* Whether an index is far from the ends of an i64, as sizes and counts from them are. */
bool is_modest(Context *cx, Node *index);
/* b - a. Where that is vast, it is some vast number of the same sign, which leaves room to add. */
Node *distance_between(Context *cx, Node *a, Node *b);
/* The same `for`, which stops before a step that would overflow, if it may meet one. */
Node *with_safe_steps(Context *cx, Node *loop);

#endif
