/* reducer.h: what reduce.c and along_lanes.c have in common. A group is reductions that share their
 * indices, and so one loop. */
#ifndef TLC_CPU_REDUCER_H
#define TLC_CPU_REDUCER_H

#include "backends/cpu/values/reduce.h"

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    Lanes lanes;
    bool *scales_parts; /* set once a float factor has been applied to parts of a sum */
} Reducer;

static inline Node *first_index(const Node *reduction) { return reduction->args[0]->args[0]; }
Node *combined(Context *cx, const Node *reduction, Node *total, Node *term);

/* A loop under construction that carries `totals`. */
typedef struct {
    Nodes operands, totals, body;
} Accumulation;

Accumulation begin_accumulation(Context *cx, Nodes initial, Node *index);
Nodes end_accumulation(Context *cx, Accumulation *loop, Nodes next, Nodes *out);

/* along_lanes.c: adds the group's terms to `totals`, which are scalars. */
Nodes reduce_along_lanes(const Reducer *r, Nodes group, Nodes totals, Nodes *out);

#endif
