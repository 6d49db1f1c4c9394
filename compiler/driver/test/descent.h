/* descent.h: follows a wrong result back to the first value that is wrong. */
#ifndef TLC_DESCENT_H
#define TLC_DESCENT_H

#include "compiler/ir/ir.h"

typedef struct {
    Context *cx;
    Node *function; /* at the checked level */
    /* A probe has the function's parameters, and one of its values as the only result. */
    bool (*differs)(void *state, Node *probe);
    /* Each place is that of a value which differs, and earlier than the one before. */
    void (*note)(void *state, Loc loc);
    void *state;
} Descent;

void descend(const Descent *descent);

#endif
