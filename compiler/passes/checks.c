#include "compiler/passes/checks.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* With nothing added to the index, a far end cannot wrap round and look near. */
static bool rises_with(const Node *value, const Node *index) {
    while (value->op == OP_DIV && value->args[1]->op == OP_CONSTANT && value->args[1]->value.i > 0)
        value = value->args[0];
    return value == index;
}

/* The end of the range at which `condition` is hardest to meet, or null. Its form is a <= b, after
 * any excuses that inner loops have added. */
static Node *hardest_value(Context *cx, Node *condition, Node *index) {
    if (!ir_mentions(cx, condition, index)) return range_first(index);
    if (condition->op == OP_OR && !ir_mentions(cx, condition->args[0], index))
        return hardest_value(cx, condition->args[1], index);
    if (condition->op != OP_LE || !is_index(condition->args[0])) return NULL;
    if (!is_integer_constant(range_step(index), 1)) return NULL;
    if (rises_with(condition->args[0], index) && !ir_mentions(cx, condition->args[1], index))
        return index_offset(cx, range_end(index), -1);
    if (rises_with(condition->args[1], index) && !ir_mentions(cx, condition->args[0], index))
        return range_first(index);
    return NULL;
}

static Node *at_hardest(Context *cx, Node *check, Node *index) {
    Node *value = hardest_value(cx, check->args[0], index);
    if (!value) return NULL;
    check = ir_replace(cx, check, index, value);
    Nodes operands = {0};
    nodes_append(cx, &operands, check->args, check->count);
    Node *is_empty = IR(cx, OP_LE, range_end(index), range_first(index));
    operands.items[0] = IR(cx, OP_OR, is_empty, check->args[0]);
    return ir_remake(cx, check, operands.items, operands.count);
}

Node *hoist_checks(Context *cx, Node *loop, Nodes *before) {
    const Node *body = ir_last(loop);
    Nodes indices = ir_indices(cx, loop);
    Nodes inside = defined_by(cx, loop);
    Nodes kept = {0};
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        /* Outside, a check is evaluated for an empty range too, so it must read nothing. */
        bool is_free = statement->op == OP_CHECK && !ir_contains(cx, statement, OP_AT) &&
                       !ir_mentions_any(cx, statement, inside);
        Node *hoisted = is_free ? statement : NULL;
        for (size_t j = indices.count; hoisted && j-- > 0;)
            hoisted = at_hardest(cx, hoisted, indices.items[j]);
        nodes_push(cx, hoisted ? before : &kept, hoisted ? hoisted : statement);
        Nodes defined = defined_by(cx, statement);
        nodes_append(cx, &inside, defined.items, defined.count);
    }
    return kept.count == body->count ? loop : ir_with_body(cx, loop, ir_block(cx, kept));
}

Node *split_off_checks(Context *cx, Node *loop, Nodes *before) {
    const Node *body = ir_last(loop);
    if (ir_contains(cx, loop, OP_STOP) || ir_contains(cx, loop, OP_CALL_HOST)) return loop;
    Nodes changing = defined_by(cx, loop);
    size_t carries = changing.count;
    Nodes checking = {0};
    Nodes kept = {0};
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        Nodes defined = defined_by(cx, statement);
        bool is_free = !ir_mentions_any(cx, statement, changing);
        if (ir_contains(cx, statement, OP_CHECK)) {
            if (defined.count || !is_free) return loop;
            nodes_push(cx, &checking, statement);
            continue;
        }
        nodes_push(cx, &kept, statement);
        if (is_free && statement->op == OP_LET && !is_tensor(statement->args[0]) &&
            !ir_contains(cx, statement, OP_REDUCE))
            nodes_push(cx, &checking, statement);
        else
            nodes_append(cx, &changing, defined.items, defined.count);
    }
    if (kept.count == body->count) return loop;
    Nodes operands = {0};
    nodes_append(cx, &operands, loop->args + carries, loop->count - carries - 1);
    nodes_push(cx, &operands, ir_block(cx, checking));
    nodes_push(cx, before, ir_fresh_copy(cx, ir_remake(cx, loop, operands.items, operands.count)));
    return ir_with_body(cx, loop, ir_block(cx, kept));
}

Node *skip_sound_checks(Context *cx, Node *loop) {
    Nodes checks = ir_collect(cx, loop, OP_CHECK);
    Nodes outside = ir_free_variables(cx, loop);
    Node *holds = NULL;
    for (size_t i = 0; i < checks.count; i++) {
        Node *condition = checks.items[i]->args[0];
        Nodes used = ir_free_variables(cx, condition);
        for (size_t j = 0; j < used.count; j++)
            if (is_tensor(used.items[j]) || !ir_mentions_any(cx, used.items[j], outside))
                return loop;
        holds = holds ? IR(cx, OP_AND, holds, condition) : condition;
    }
    if (!holds) return loop;
    const Node *body = ir_last(loop);
    const Node *inner = body->args[0];
    if (body->count == 1 && inner->op == OP_IF && if_condition(inner) == holds &&
        !if_side(inner, true)->count)
        loop = ir_with_body(cx, loop, if_side(inner, false));
    Node *nothing = ir_block(cx, (Nodes){0});
    return IR(cx, OP_IF, holds, nothing, IR(cx, OP_BLOCK, loop));
}
