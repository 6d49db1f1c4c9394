/* exits.h: finds the `break` and `continue` that a loop's `stop` came from, for printing. */
#ifndef TLC_EXITS_H
#define TLC_EXITS_H

#include "compiler/ir/ir.h"

/* An exit is (if CONDITION (block (stop LAST) (return VALUE...)) (block)): the iteration ends at
 * once with these carried values, and so does the loop if LAST is true. Only the source printer
 * reads this form. */
Node *with_early_exits(Context *cx, Node *function);

#endif
