/* describe.h: values as the user knows them, for --explain. */
#ifndef TLC_PASSES_DESCRIBE_H
#define TLC_PASSES_DESCRIBE_H

#include "compiler/ir/ir.h"

/* In quotes: the variable's name if the line at `loc` assigns it, else the source there. */
const char *describe_variable(Context *cx, const Node *variable, Loc loc);
static inline const char *describe_let(Context *cx, const Node *let) {
    return describe_variable(cx, let->args[0], let->loc);
}
/* "'a', 'b' and 'c'", each once. */
const char *describe_lets(Context *cx, Nodes lets);

#endif
