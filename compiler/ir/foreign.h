/* foreign.h: the C functions that a program calls, as this process finds and calls them. */
#ifndef TLC_FOREIGN_H
#define TLC_FOREIGN_H

#include "compiler/ir/evaluate.h"

/* Among those that the user supplied, then in this process; null if it is in neither. */
void *foreign_address(const Context *cx, const char *symbol);

/* Runs a `call` whose carried variables have their first values. */
void foreign_call(Machine *m, const Node *call);

#endif
