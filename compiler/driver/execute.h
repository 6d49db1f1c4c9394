/* execute.h: makes a prepared call on the target. */
#ifndef TLC_EXECUTE_H
#define TLC_EXECUTE_H

#include "compiler/driver/call.h"
#include "compiler/ir/sx.h"

/* Lowers the program's one function, and calls it. */
bool execute(Driver *d, Program *program, Call *call);
/* Runs call->emitted. */
bool simulate(Driver *d, Call *call);

#endif
