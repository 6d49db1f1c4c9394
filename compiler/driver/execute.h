/* execute.h: makes a prepared call on the target. */
#ifndef TLC_EXECUTE_H
#define TLC_EXECUTE_H

#include "compiler/driver/call.h"
#include "compiler/ir/sx.h"

/* Lowers the program's one function, and calls it. */
bool execute(Driver *d, Program *program, Call *call);
/* Reads a program.json, and prepares a call of it. */
bool open_emitted(Driver *d, const char *path, Call *call);
/* Runs call->emitted. */
bool simulate(Driver *d, Call *call);

#endif
