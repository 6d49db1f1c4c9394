/* print.h: the IR as source. */
#ifndef TLC_LANG_PRINT_H
#define TLC_LANG_PRINT_H

#include "compiler/ir/ir.h"

/* Appends a module of the normal level as a program that computes the same. A loop whose step is a
 * (choice) is printed `by _`. In a loop, (hint "break" CONDITION VALUE...) or "continue" ends the
 * iteration with those carried values. False after reporting an error. */
bool lang_print(Context *cx, Node *module, Text *out);

#endif
