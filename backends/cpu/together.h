/* together.h: several reductions in one pass over what they read. */
#ifndef TLC_CPU_TOGETHER_H
#define TLC_CPU_TOGETHER_H

#include "compiler/ir/ir.h"

/* Whether two reductions have the same indices and type. */
bool share_a_loop(const Node *a, const Node *b);
/* Gives reductions of equal ranges the same indices. */
void share_loops(Context *cx, Nodes expressions);
Node *with_shared_loops(Context *cx, Node *expression);

/* The block with each run of writes that reduce the same rows as one loop over those rows. */
Node *reduce_rows_together(Context *cx, Node *block);
/* How many statements from `first` on are `let`s of scalars with reductions, none using another. */
size_t independent_totals(Context *cx, const Node *block, size_t first);

#endif
