/* fusion.h: the shared fusion passes, with a CPU's costs. */
#ifndef TLC_CPU_FUSION_H
#define TLC_CPU_FUSION_H

#include "compiler/ir/ir.h"

Node *cpu_split(Context *cx, Node *function, const void *machine);
Node *cpu_group(Context *cx, Node *function, const void *machine);
Node *cpu_stream(Context *cx, Node *function, const void *machine);

#endif
