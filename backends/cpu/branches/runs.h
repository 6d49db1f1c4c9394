/* runs.h: a row that is read through `%` and `/`, as runs that are each read in order. */
#ifndef TLC_CPU_RUNS_H
#define TLC_CPU_RUNS_H

#include "backends/cpu/region.h"

/* A subscript's `x % n` that is worth cutting `index` at the multiples of n for, or null. */
Node *find_wrap(Context *cx, Region region, Node *index);
/* The statement that writes the region a run at a time, with one write in it for all runs. The
 * dividend may use no other index of the region. */
Node *write_in_runs(Context *cx, Region region, Node *index, Node *wrap);

#endif
