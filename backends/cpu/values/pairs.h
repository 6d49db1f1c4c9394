/* pairs.h: two vectors' worth of bf16 as its even and its odd elements. Each is then widened by one
 * shift or one mask, and put back by one more, where in order it would need a shuffle too. */
#ifndef TLC_CPU_PAIRS_H
#define TLC_CPU_PAIRS_H

#include "compiler/ir/ir.h"

/* How many instructions that saves for each vector of a scalar expression, along `index`. Negative
 * if it cannot be done. An operand that is not bf16 costs a shuffle, which `sharers` have in
 * common. */
int64_t gain_by_pairs(Context *cx, Node *expression, Node *index, int64_t sharers);
/* Given two lowered vectors of such an expression, one after the other, makes them even and odd. */
void part_into_pairs(Context *cx, Node *vectors[2]);
/* The even and the odd elements of bf16, in order again. */
Node *joined_pairs(Context *cx, Node *const vectors[2]);

#endif
