/* speculate.h: a product on one side of a branch is quicker computed for both. */
#ifndef TLC_PASSES_SPECULATE_H
#define TLC_PASSES_SPECULATE_H

#include "compiler/ir/ir.h"

/* Turns a branch that holds a reduction into a select, where the reads that it guards can be kept
 * in range by clamping subscripts that the reduction and the condition have nothing to do with. */
Node *speculate_reductions(Context *cx, Node *expression);

#endif
