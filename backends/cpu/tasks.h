/* tasks.h: a parallel loop as one range of tasks for the thread pool. */
#ifndef TLC_CPU_TASKS_H
#define TLC_CPU_TASKS_H

#include "backends/cpu/machine.h"

/* `loop` is a parallel loop of the buffer level, from which the cost is estimated; `indices` and
 * `body` are its lowered ones. */
void add_tasks(Context *cx, const CpuMachine *machine, Node *loop, Nodes indices, Node *body,
               Nodes *out);
/* Whether no range depends on another of the indices. */
bool is_rectangular(Context *cx, Nodes indices);

#endif
