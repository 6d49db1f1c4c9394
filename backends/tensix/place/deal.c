/* deal.c: which of a launch's iterations a core runs, and the indices of each. */
#include "backends/tensix/place/plan.h"

Nodes name_indices(Context *cx, Nodes indices, unsigned bits, Node *step, Nodes body) {
    Nodes out = {0};
    Nodes from = {0};
    Nodes to = {0};
    Node *block = ir_block(cx, body);
    int64_t below = iterations_of(cx, indices, bits);
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = indices.items[i];
        if (!(bits >> i & 1)) continue;
        Node *trips = index_trip_count(cx, index);
        below /= trips->value.i;
        if (!ir_mentions(cx, block, index)) continue;
        Node *count = index_mod(cx, index_div(cx, step, ir_index(cx, below)), trips);
        Node *value = index_add(cx, range_first(index), index_mul(cx, count, range_step(index)));
        nodes_push(cx, &from, index);
        nodes_push(cx, &to, ir_name(cx, &out, index->text, value));
    }
    block = ir_substitute(cx, block, from.items, to.items, from.count);
    nodes_append(cx, &out, block->args, block->count);
    return out;
}

/* Deals the longest iterations first, and turns back at the last core: so long pairs with short. */
static Node *balanced_loop(Context *cx, const Plan *plan, Node *core, Nodes body) {
    Nodes indices = plan->region->indices;
    unsigned uneven = plan->schedule.uneven;
    int64_t cores = plan->layout.width * plan->layout.band_height;
    int64_t count = iterations_of(cx, indices, ~0U);
    Node *turn = ir_index_variable(cx, "turn", ir_index(cx, (count + cores - 1) / cores));
    Node *is_back = index_mod(cx, turn, ir_index(cx, 2));
    Node *mirror = index_offset(cx, index_scale(cx, core, -2), cores - 1);
    Node *seat = index_add(cx, core, index_mul(cx, is_back, mirror));
    Nodes outer = {0};
    Node *left =
        ir_let(cx, &outer, "left",
               index_sub(cx, index_offset(cx, index_scale(cx, turn, -cores), count - 1), seat));
    Node *others = ir_index(cx, iterations_of(cx, indices, ~uneven));
    body = name_indices(cx, indices, ~uneven, left, body);
    body = name_indices(cx, indices, uneven, index_div(cx, left, others), body);
    Node *is_dealt = IR(cx, OP_GE, left, ir_index(cx, 0));
    Node *taken = ir_block(cx, body);
    nodes_push(cx, &outer,
               count % cores ? IR(cx, OP_IF, is_dealt, taken, ir_block(cx, (Nodes){0})) : taken);
    return ir_for(cx, turn, outer);
}

bool is_balanced(Context *cx, const Plan *plan) {
    Nodes indices = plan->region->indices;
    const Layout *layout = &plan->layout;
    int64_t count = iterations_of(cx, indices, ~0U);
    for (size_t i = 0; i < indices.count; i++)
        if (index_trip_count(cx, indices.items[i])->op != OP_CONSTANT) return false;
    return plan->schedule.uneven && !layout->is_lockstep && indices.count < TL_MAX_RANK &&
           count > layout->width * layout->band_height && count < UNBOUNDED;
}

Node *dealt_loop(Context *cx, const Plan *plan, Node *core, Nodes body) {
    if (is_balanced(cx, plan)) return balanced_loop(cx, plan, core, body);
    Nodes indices = plan->region->indices;
    Nodes operands = {0};
    for (size_t i = 0; i < indices.count; i++)
        nodes_push(cx, &operands, IR(cx, OP_OVER, indices.items[i]));
    nodes_push(cx, &operands, ir_block(cx, body));
    return indices.count ? ir_list(cx, OP_PARALLEL, operands) : operands.items[0];
}
