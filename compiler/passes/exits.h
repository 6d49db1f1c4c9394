/* exits.h: finds the `break` and `continue` that a loop's `stop` came from, for printing. */
#ifndef TLC_EXITS_H
#define TLC_EXITS_H

#include "compiler/ir/ir.h"

/* An exit is (hint "break" CONDITION VALUE...), or "continue": if the condition holds, the
 * iteration ends at once with these carried values. Only the source printer reads this form. */
Node *with_early_exits(Context *cx, Node *function);

#endif
