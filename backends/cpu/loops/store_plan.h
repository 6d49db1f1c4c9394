/* store_plan.h: how a write is to use vectors. */
#ifndef TLC_CPU_STORE_PLAN_H
#define TLC_CPU_STORE_PLAN_H

#include "backends/cpu/machine.h"

/* The most vectors, or scalars, of results that share one pass of a reduction's loop. */
enum { JAMMED = 4 };

typedef struct {
    int64_t width; /* of the results along the last index; 1 for scalars */
    int64_t jammed;
    bool transposes; /* what is stored along the last index is read along the one before */
    bool stages;     /* and some operands are not, or the work is too much to repeat for each row */
    bool pairs;      /* whole vectors are taken two at a time, as in pairs.h */
} StorePlan;

/* For storing `value` at `offset`, over one or more indices. Says what it chose, for --explain. */
StorePlan plan_stores(Context *cx, const CpuMachine *machine, Node *buffer, Node *offset,
                      Node *value, Nodes indices);

#endif
