/* group_cost.h: how large a group's tiles are, and whether it is better than its stages apart.
 * Both depend on sizes alone, never on the number of workers, as they can change a sum's order. */
#ifndef TLC_GROUP_COST_H
#define TLC_GROUP_COST_H

#include "compiler/passes/groups.h"
#include "compiler/passes/passes.h"

typedef struct {
    Node *steps[TL_MAX_RANK];
    Node *is_better;    /* a bool; a constant where the sizes are fixed */
    const char *reason; /* why it may not be */
} GroupPlan;

/* `is_local` says for each stage whether only the group reads it. What the steps need goes to
 * `before`. */
GroupPlan plan_group(Context *cx, const FusionCosts *costs, const Group *group,
                     const bool *is_local, Nodes *before);

#endif
