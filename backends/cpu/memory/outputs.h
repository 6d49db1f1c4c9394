/* outputs.h: a call that is refused should leave the caller's storage as it was. */
#ifndef TLC_CPU_OUTPUTS_H
#define TLC_CPU_OUTPUTS_H

#include "compiler/ir/ir.h"

/* The position in the function's body of the first statement that may change a result or a `ref`;
 * or the number of statements. */
size_t first_change_of_output(Context *cx, const Node *function);
/* Asks for each result before that, if its sizes can be known and checked by then. */
Node *with_results_first(Context *cx, Node *function);

#endif
