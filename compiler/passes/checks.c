#include "compiler/passes/checks.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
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

/* A block in two parts: its checks, with the scalars that they may use, and the rest. */
typedef struct {
    Nodes checking, kept;
} Parts;

static bool separate(Context *cx, const Node *block, Nodes *changing, Parts *parts);

/* A loop or an `if` that both checks and computes becomes one of each kind. */
static bool separate_within(Context *cx, Node *statement, Nodes *changing, Parts *parts) {
    Nodes defined = defined_by(cx, statement);
    nodes_append(cx, changing, defined.items, defined.count);
    Parts operands = {0};
    for (size_t i = 0; i < statement->count; i++) {
        Node *operand = statement->args[i];
        bool is_block = operand->op == OP_BLOCK;
        Parts inner = {0};
        if (is_block && !separate(cx, operand, changing, &inner)) return false;
        nodes_push(cx, &operands.kept, is_block ? ir_block(cx, inner.kept) : operand);
        if (operand->op != OP_CARRY)
            nodes_push(cx, &operands.checking, is_block ? ir_block(cx, inner.checking) : operand);
    }
    Node *checking = ir_remake(cx, statement, operands.checking.items, operands.checking.count);
    nodes_push(cx, &parts->checking, checking);
    nodes_push(cx, &parts->kept,
               ir_remake(cx, statement, operands.kept.items, operands.kept.count));
    return !ir_mentions_any(cx, checking, *changing);
}

/* False if a check depends on what is `changing`, which grows. */
static bool separate(Context *cx, const Node *block, Nodes *changing, Parts *parts) {
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        Nodes defined = defined_by(cx, statement);
        bool is_free = !ir_mentions_any(cx, statement, *changing);
        if (ir_contains(cx, statement, OP_CHECK)) {
            bool has_blocks = statement->op == OP_IF || statement->op == OP_FOR;
            if (!defined.count && is_free)
                nodes_push(cx, &parts->checking, statement);
            else if (!defined.count || !has_blocks ||
                     !separate_within(cx, statement, changing, parts))
                return false;
            continue;
        }
        nodes_push(cx, &parts->kept, statement);
        if (is_free && statement->op == OP_LET && !is_tensor(statement->args[0]) &&
            !ir_contains(cx, statement, OP_REDUCE))
            nodes_push(cx, &parts->checking, statement);
        else
            nodes_append(cx, changing, defined.items, defined.count);
    }
    return true;
}

Node *split_off_checks(Context *cx, Node *loop, Nodes *before) {
    if (!ir_contains(cx, loop, OP_CHECK) || ir_contains(cx, loop, OP_STOP) ||
        ir_contains(cx, loop, OP_CALL_HOST))
        return loop;
    Parts parts = {0};
    if (!separate_within(cx, loop, &(Nodes){0}, &parts)) return loop;
    nodes_push(cx, before, skip_sound_checks(cx, ir_fresh_copy(cx, parts.checking.items[0])));
    return parts.kept.items[0];
}

static bool is_invariant(Context *cx, Node *condition, Nodes outside) {
    Nodes used = ir_free_variables(cx, condition);
    for (size_t i = 0; i < used.count; i++)
        if (is_tensor(used.items[i]) || !ir_mentions_any(cx, used.items[i], outside)) return false;
    return true;
}

/* Adds conditions on the variables `outside`, under which no check fails; false if it cannot. */
static bool find_guarantees(Context *cx, Node *node, Nodes outside, Nodes *found) {
    if (!ir_contains(cx, node, OP_CHECK)) return true;
    Node *guarantee = node->args[0];
    size_t before = found->count;
    if (node->op != OP_CHECK) {
        size_t sound = 0;
        while (sound < node->count && find_guarantees(cx, node->args[sound], outside, found))
            sound++;
        if (sound == node->count) return true;
        if (node->op != OP_IF || ir_contains(cx, if_side(node, false), OP_CHECK)) return false;
        guarantee = IR(cx, OP_NOT, if_condition(node));
    }
    found->count = before;
    for (size_t i = 0; i < before; i++)
        if (found->items[i] == guarantee) return true;
    nodes_push(cx, found, guarantee);
    return is_invariant(cx, guarantee, outside);
}

Node *skip_sound_checks(Context *cx, Node *loop) {
    Nodes guarantees = {0};
    if (has_kernel_effects(loop) ||
        !find_guarantees(cx, loop, ir_free_variables(cx, loop), &guarantees) || !guarantees.count)
        return loop;
    Node *holds = guarantees.items[0];
    for (size_t i = 1; i < guarantees.count; i++)
        holds = IR(cx, OP_AND, holds, guarantees.items[i]);
    const Node *body = ir_last(loop);
    const Node *inner = body->args[0];
    if (body->count == 1 && inner->op == OP_IF && if_condition(inner) == holds &&
        !if_side(inner, true)->count)
        loop = ir_with_body(cx, loop, if_side(inner, false));
    Node *nothing = ir_block(cx, (Nodes){0});
    return IR(cx, OP_IF, holds, nothing, IR(cx, OP_BLOCK, loop));
}
