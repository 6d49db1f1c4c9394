/* print.h: the IR as source. */
#ifndef TLC_LANG_PRINT_H
#define TLC_LANG_PRINT_H

#include "compiler/ir/ir.h"

/* Appends a module of the normal level as a program that computes the same. A loop whose step is a
 * (choice) is printed `by _`, and an `if` whose side holds a `stop` as `break` or `continue`.
 * False after reporting an error. */
bool lang_print(Context *cx, Node *module, Text *out);

#endif
