/* fit.h: a plan is an estimate, so its kernel is compiled on trial to see what it takes. */
#ifndef TLC_TENSIX_FIT_H
#define TLC_TENSIX_FIT_H

#include "backends/tensix/place/plan.h"

typedef struct {
    Plan plan;
    Node *kernel; /* null if there is no plan, for the plan's obstacle */
    bool fits;
    size_t calls; /* in its compute thread */
} Fit;

/* A plan that turns out too large is made again with less L1. What turns out to be beyond compute
 * is left to the movers. The last three arguments are those of kernel_of(). Reports nothing. */
Fit fit_launch(Context *cx, const TensixMachine *machine, Node *loop, const char *name, Nodes top,
               Nodes prelude);

/* False for a loop or a map that is so small that it fits. */
bool needs_trial(Context *cx, Node *work);
/* The cycles of a fused loop, for which its plan gave `estimate`. They are infinite if a core could
 * not hold its buffers or its code, so that its parts stay apart. */
double tried_cycles(Context *cx, const TensixMachine *machine, Node *loop, double estimate);

#endif
