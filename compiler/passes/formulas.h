/* formulas.h: what `fuse` does with a loop once its body is fused. */
#ifndef TLC_PASSES_FORMULAS_H
#define TLC_PASSES_FORMULAS_H

#include "compiler/ir/ir.h"

/* Appends the statement; a loop, as formulas if it is no more than that. Any other loop sheds the
 * checks that need not repeat, and the first values of tensors that it wholly overwrites. */
void add_as_formulas(Context *cx, Node *statement, Nodes *statements);

#endif
