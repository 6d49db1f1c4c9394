/* traffic.h: how the writes of a tile meet memory that is not in a cache yet. */
#ifndef TLC_CPU_TRAFFIC_H
#define TLC_CPU_TRAFFIC_H

#include "backends/cpu/machine.h"

/* For one write. Each access is an `at` of the write's indices, which runs along its rows. */
typedef struct {
    Nodes own;        /* those that it is the first to make, to be fetched a little ahead */
    Nodes for_others; /* those of lighter statements, to be fetched while this one computes */
    Node *stored;     /* the element that it writes, if nothing has fetched that */
    Node *bypasses;   /* whether to store past the caches, which it would flood; null for never */
    Node *is_large;   /* whether the loop outgrows L2; null for never */
} Traffic;

/* For the write that is statement `position` of a parallel loop. */
Traffic plan_traffic(Context *cx, const CpuMachine *machine, const Node *loop, size_t position);

#endif
