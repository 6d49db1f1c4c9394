/* passes.h: the CPU passes, in order. Each file opens with what it does. */
#ifndef TLC_CPU_PASSES_H
#define TLC_CPU_PASSES_H

#include "backends/cpu/machine.h"

Node *cpu_tile(Context *cx, Node *function, const void *machine);
Node *bufferize(Context *cx, Node *function, const void *machine);
Node *pack(Context *cx, Node *function, const void *machine);
Node *vectorize(Context *cx, Node *function, const void *machine);
Node *plan_scratch(Context *cx, Node *function, const void *machine);
Node *legalize(Context *cx, Node *function, const void *machine);
Node *parallelize(Context *cx, Node *function, const void *machine);

#endif
