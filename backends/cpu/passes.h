/* passes.h: the CPU passes, in order. Each file opens with what it does. */
#ifndef TLC_CPU_PASSES_H
#define TLC_CPU_PASSES_H

#include "backends/cpu/machine.h"

Node *untile(Context *cx, Node *function, const void *machine);
Node *nest_sums(Context *cx, Node *function, const void *machine);
Node *reduce_in_parts(Context *cx, Node *function, const void *machine);
Node *move_guards(Context *cx, Node *function, const void *machine);
Node *cpu_tile(Context *cx, Node *function, const void *machine);
Node *bufferize(Context *cx, Node *function, const void *machine);
Node *partition(Context *cx, Node *function, const void *machine);
Node *pack(Context *cx, Node *function, const void *machine);
Node *peel(Context *cx, Node *function, const void *machine);
Node *unbranch(Context *cx, Node *function, const void *machine);
Node *vectorize(Context *cx, Node *function, const void *machine);
Node *plan_scratch(Context *cx, Node *function, const void *machine);
Node *name_offsets(Context *cx, Node *function, const void *machine);
Node *legalize(Context *cx, Node *function, const void *machine);
Node *parallelize(Context *cx, Node *function, const void *machine);

/* A block that does what the write does, without a `branch`. */
Node *unbranch_write(Context *cx, Node *write);

#endif
