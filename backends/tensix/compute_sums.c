/* compute_sums.c: a sum that fits in DST stays there for the whole of its loop.
 *   before: (for k WAIT (accumulate ..) (let d (panel ZERO..)) MULTIPLY (drain ..) (accumulate ..)
 * POP) after:  (let d (panel ZERO..)) (for k WAIT MULTIPLY POP) (drain ..) */
#include "backends/tensix/compute.h"

static bool only_multiplies(Context *cx, Node *statement) {
    if (statement->op == OP_FOR)
        return ir_contains(cx, statement, OP_MULTIPLY) && !ir_contains(cx, statement, OP_LET);
    return statement->op == OP_MULTIPLY || statement->op == OP_POP || let_of(statement, OP_WAIT);
}

static bool starts_from_zero(Context *cx, const Node *panel) {
    for (size_t i = 0; i < panel->count; i++)
        if (panel->args[i] != float_tile(cx, 0)) return false;
    return true;
}

static bool drains_as_it_is(Context *cx, const Node *drain, const Node *panel, const Node *index) {
    for (size_t i = 0; i < drain->count; i++) {
        const Node *set = drain->args[i];
        if (block_of(set->args[1]) != panel || ir_mentions(cx, set->args[0], index)) return false;
    }
    return true;
}

void add_control(Context *cx, Nodes *out, Node *statement) {
    enum { TURN_ON, PANEL, DRAIN, TURN_OFF, PARTS };
    Nodes parts = {0};
    Nodes rest = {0};
    const Node *body = ir_last(statement);
    bool is_plain_loop = statement->op == OP_FOR && statement->args[0]->op == OP_OVER;
    for (size_t i = 0; is_plain_loop && i < body->count; i++)
        nodes_push(cx, only_multiplies(cx, body->args[i]) ? &rest : &parts, body->args[i]);
    Node *index = is_plain_loop ? statement->args[0]->args[0] : NULL;
    Node *const *part = parts.items;
    if (parts.count != PARTS || part[TURN_ON]->op != OP_ACCUMULATE ||
        !let_of(part[PANEL], OP_PANEL) || part[DRAIN]->op != OP_DRAIN ||
        !starts_from_zero(cx, part[PANEL]->args[1]) ||
        !drains_as_it_is(cx, part[DRAIN], part[PANEL]->args[0], index) ||
        !index_proves_lt(cx, range_first(index), range_end(index))) {
        nodes_push(cx, out, statement);
        return;
    }
    nodes_push(cx, out, part[PANEL]);
    nodes_push(cx, out, ir_for(cx, index, rest));
    if (part[TURN_ON]->args[0]->op == OP_CONSTANT)
        nodes_append(cx, out, IR_ARGS(part[TURN_ON], part[DRAIN], part[TURN_OFF]));
    else
        nodes_push(cx, out, part[DRAIN]);
}
