#include "compiler/passes/predicate.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

static Node *either(Context *cx, Node *condition, Node *taken, Node *other) {
    bool is_safe = reads_in_range(cx, taken) && reads_in_range(cx, other);
    return IR(cx, is_safe ? OP_SELECT : OP_BRANCH, condition, taken, other);
}

/* What a side yields, with its scalars in place; null if it does more, or anything long. */
static Node *side_value(Context *cx, const Node *side) {
    Node *value = ir_last(side)->args[0];
    for (size_t i = side->count - 1; i-- > 0;) {
        Node *let = side->args[i];
        if (let->op != OP_LET || ir_contains(cx, let, OP_REDUCE)) return NULL;
        if (value == let->args[0])
            value = let->args[1];
        else if (is_tensor(let->args[0]))
            return NULL;
        else
            value = ir_replace(cx, value, let->args[0], let->args[1]);
    }
    return value;
}

/* The one element that a side leaves at `origin` of the carried tensor, or null. */
static Node *side_element(Context *cx, Node *value, Node *carried, Node *origin) {
    if (value == carried) return ir_at(cx, carried, origin->args);
    if (value->op != OP_UPDATE || value->args[0] != carried || value->args[1] != origin ||
        !is_integer_constant(index_element_count(cx, value->args[2]), 1))
        return NULL;
    return ir_map_element(cx, value->args[2], ir_origin(cx, NULL, origin->count)->args);
}

static Node *branch_value(Context *cx, Node *branch) {
    if (branch->op != OP_IF || ir_run_length(branch, 0, OP_CARRY) != 1) return NULL;
    Node *carried = branch->args[0]->args[0];
    Node *taken = side_value(cx, if_side(branch, true));
    Node *other = side_value(cx, if_side(branch, false));
    if (!taken || !other || element_of(carried) == TYPE_STRING) return NULL;
    if (!is_tensor(carried)) return either(cx, if_condition(branch), taken, other);
    Node *update = taken->op == OP_UPDATE ? taken : other;
    if (update->op != OP_UPDATE) return NULL;
    Node *origin = update->args[1];
    taken = side_element(cx, taken, carried, origin);
    other = side_element(cx, other, carried, origin);
    if (!taken || !other || !reads_in_range(cx, ir_at(cx, carried, origin->args))) return NULL;
    Node *element = either(cx, if_condition(branch), taken, other);
    return ir_with_body(cx, update, ir_with_body(cx, update->args[2], element));
}

static Node *branch_as_let(Rewriter *r, Node *node) {
    if (node->op != OP_IF) return NULL;
    Context *cx = r->cx;
    Node *branch = rewrite_operands(r, node);
    Node *value = branch_value(cx, branch);
    if (!value) return branch;
    value = ir_replace(cx, value, branch->args[0]->args[0], branch->args[0]->args[1]);
    Nodes statements = {0};
    Node *carried = node->args[0]->args[0];
    map_put(cx, &r->done, carried, ir_let(cx, &statements, carried->text, value));
    return statements.items[0];
}

Node *predicate_branches(Context *cx, Node *loop) {
    if (!ir_contains(cx, loop, OP_IF)) return loop;
    return rewrite(&(Rewriter){.cx = cx, .before = branch_as_let}, loop);
}

/* The conjunction with a < b. */
static Node *and_less(Context *cx, Node *condition, Node *a, Node *b) {
    Node *less = is_less(cx, a, b);
    if (is_integer_constant(less, 1)) return condition;
    return condition ? IR(cx, OP_AND, condition, less) : less;
}

/* A band of a fixed width is far less work than the whole. */
static bool is_ragged(Context *cx, Node *length, Nodes starts) {
    for (size_t i = 0; i < starts.count; i++)
        if (length == ir_span_length(cx, starts.items[i])) return false;
    const Node *most = index_upper_bound(cx, length, starts);
    return ir_mentions_any(cx, length, starts) && most && most->op != OP_MIN &&
           (most->op != OP_CONSTANT || index_stride(cx, length, starts.items[0]));
}

Node *predicate_ranges(Context *cx, Node *update, Nodes starts) {
    Node *tensor = update->args[0];
    Node *map = update->args[2];
    Nodes indices = ir_indices(cx, map);
    Node *origin[TL_MAX_RANK];
    Node *within[TL_MAX_RANK];
    Node *position[TL_MAX_RANK];
    Node *inside = NULL;
    for (size_t axis = 0; axis < indices.count; axis++) {
        Node *first = origin[axis] = update->args[1]->args[axis];
        Node *length = size_of(map, axis);
        within[axis] = indices.items[axis];
        position[axis] = index_add(cx, first, within[axis]);
        if (!is_ragged(cx, length, starts)) continue;
        origin[axis] = ir_index(cx, 0);
        position[axis] = indices.items[axis] =
            ir_index_variable(cx, within[axis]->text, size_of(tensor, axis));
        within[axis] = index_sub(cx, position[axis], first);
        inside = and_less(cx, inside, index_offset(cx, first, -1), position[axis]);
        inside = and_less(cx, inside, position[axis], index_add(cx, first, length));
    }
    Node *old = ir_at(cx, tensor, position);
    if (!inside || !reads_in_range(cx, old) || ir_contains(cx, map, OP_REDUCE)) return update;
    Node *element = ir_map_element(cx, map, within);
    element = IR(cx, reads_in_range(cx, element) ? OP_SELECT : OP_BRANCH, inside, element, old);
    Node *corner = ir_origin(cx, origin, indices.count);
    return IR(cx, OP_UPDATE, tensor, corner, ir_map(cx, indices.items, indices.count, element));
}
