/* sums.c: a sum that fits in DST stays there for the whole of its loop.
 *   before: (for k WAIT ACCUMULATE (let d (panel ZERO..)) MULTIPLY (drain ..) ACCUMULATE POP)
 *   after:  (let d (panel ZERO..)) (for k WAIT MULTIPLY POP) (drain ..) */
#include "backends/tensix/compute/compute.h"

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

static size_t count_mentions(Context *cx, const Node *block, const Node *variable) {
    size_t count = 0;
    for (size_t i = 0; i < block->count; i++) count += ir_mentions(cx, block->args[i], variable);
    return count;
}

/* After a drain, its push and its wait: the position of a panel that only reloads it; else 0. */
static size_t reloading_panel(Context *cx, const Node *block, size_t position) {
    Node *const *statements = block->args + position;
    const Node *drain = statements[0];
    if (drain->op != OP_DRAIN || position + 3 >= block->count || statements[1]->op != OP_PUSH ||
        !let_of(statements[2], OP_WAIT))
        return 0;
    size_t next = position + 3;
    while (next + 1 < block->count && let_of(block->args[next], OP_WAIT)) next++;
    const Node *panel = let_of(block->args[next], OP_PANEL);
    Node *written = statements[1]->args[0];
    Node *read = statements[2]->args[0];
    Node *sums = block_of(drain->args[0]->args[1]);
    if (!panel || panel->count != drain->count || sums->type != panel->type ||
        count_mentions(cx, block, written) != 3 || count_mentions(cx, block, read) != 2)
        return 0;
    for (size_t i = 0; i < panel->count; i++) {
        const Node *set = drain->args[i];
        if (block_of(set->args[0]) != written ||
            set->args[1] != IR(cx, OP_TILE_OF, sums, ir_index(cx, (int64_t)i)) ||
            panel->args[i] != ir_replace(cx, set->args[0], written, read))
            return 0;
    }
    return next;
}

static Node *join_in_block(Rewriter *r, Node *block) {
    Context *cx = r->cx;
    const Compute *c = r->state;
    for (size_t i = 0; block->op == OP_BLOCK && i < block->count; i++) {
        size_t reload = reloading_panel(cx, block, i);
        if (!reload) continue;
        Node *written = block->args[i + 1]->args[0];
        Node *sums = block_of(block->args[i]->args[0]->args[1]);
        const Node *holder = map_get(&c->blocks, written);
        if (sums->op != OP_VAR || map_get(&c->blocks, sums) ||
            holder->args[0] != block->args[i + 2]->args[1]->args[0])
            continue;
        Nodes kept = {0};
        for (size_t k = 0; k < block->count; k++)
            if (k != reload && k != i + 2 && !ir_mentions(cx, block->args[k], written))
                nodes_push(cx, &kept, block->args[k]);
        block = ir_replace(cx, ir_block(cx, kept), block->args[reload]->args[0], sums);
    }
    return block;
}

Node *join_panels(Compute *c, Node *block) {
    return rewrite(&(Rewriter){.cx = c->cx, .after = join_in_block, .state = c}, block);
}
