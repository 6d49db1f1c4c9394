/* execute.h: makes a prepared call on the target. */
#ifndef TLC_EXECUTE_H
#define TLC_EXECUTE_H

#include "backends/llvm/llvm.h"
#include "compiler/driver/call/call.h"
#include "compiler/ir/sx.h"

/* Lowers the program's one function, and calls it. */
bool execute(Driver *d, Program *program, Call *call);
/* Its first half. For Tensix, that fixes the call's sizes. */
bool lower_for_call(Driver *d, Program *program, const Call *call);
/* Whatever the target. */
bool interpret_call(Driver *d, Node *function, Call *call);

/* A lowered function of -t cpu or -t c, in this process. Unloading is due even if loading fails. */
typedef struct {
    PackedEntry *entry;
    LlvmJit *jit;
    void *library;    /* for -t c, and for `tlc profile`, which gets line tables too */
    const char *path; /* of that */
} Native;

bool native_load(Driver *d, Node *module, Native *native);
bool native_call(Driver *d, const Native *native, Call *call);
void native_unload(Native *native);
/* The arguments as tl_call takes them, or null. */
void **pack_arguments(Driver *d, Call *call);

/* Sets call->emitted from a lowered function. */
bool emit_for_simulator(Driver *d, Node *function, Call *call);
/* Reads a program.json, and prepares a call of it. */
bool open_emitted(Driver *d, const char *path, Call *call);
/* Runs call->emitted. */
bool simulate(Driver *d, Call *call);
/* The same for call->stats alone: it gives no results, and may skip the arithmetic. */
bool simulate_cycles(Driver *d, Call *call);

#endif
