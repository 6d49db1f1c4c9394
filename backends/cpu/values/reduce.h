/* reduce.h: reductions as loops that carry their totals. */
#ifndef TLC_CPU_REDUCE_H
#define TLC_CPU_REDUCE_H

#include "backends/cpu/values/widen.h"
#include "compiler/ir/rewrite.h"

/* Appends the loops, and maps each reduction to its total. In scalar code, a reduction's own last
 * index runs along the lanes. */
void lower_reductions(Context *cx, const CpuMachine *machine, Lanes lanes, Nodes reductions,
                      NodeMap *totals, Nodes *out);
/* The part of a reduction, over one index, that would run along the lanes; or null. */
Node *reduction_along_lanes(Context *cx, Node *reduction);

#endif
