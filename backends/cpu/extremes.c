#include "backends/cpu/extremes.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"

#define VAST (INT64_C(1) << 61)

static bool has_modest_parts(Context *cx, Node *node, NodeMap *seen) {
    if (!node->type || map_add(cx, seen, node, 1) > 1) return true;
    Element element = element_of(node);
    if (element_is_float(element)) return false;
    if (element_bytes(element) < 8 || is_size_variable(node)) return true;
    switch (node->op) {
    case OP_CONSTANT: return node->value.i > -VAST / 4 && node->value.i < VAST / 4;
    case OP_WORKERS:
    case OP_EXTENT:
    case OP_PHASE: return true;
    /* A name is its value, and no loop has the time to count far from its start. */
    case OP_VAR: return node->count && has_modest_parts(cx, node->args[0], seen);
    case OP_MOD: return has_modest_parts(cx, node->args[1], seen);
    case OP_SHL: return false;
    default: break;
    }
    bool is_all = op_info(node->op)->kind == KIND_ELEMENTWISE;
    for (size_t i = 0; is_all && i < node->count; i++)
        is_all = has_modest_parts(cx, node->args[i], seen);
    return is_all;
}

bool is_modest(Context *cx, Node *index) {
    NodeMap seen = {.is_private = true};
    bool is_all = !index_may_wrap(cx, index) && has_modest_parts(cx, index, &seen);
    map_release(cx, &seen);
    return is_all;
}

static Node *at_most_vast(Context *cx, Node *index) {
    index = index_min(cx, index_sealed(cx, index), ir_index(cx, VAST));
    return index_max(cx, index, ir_index(cx, -VAST));
}

/* Where b is not the less, b - a fits a u64. */
static Node *gap_up_to_vast(Context *cx, Node *a, Node *b) {
    Node *end = ir_cast(cx, TYPE_U64, b);
    Node *gap = IR(cx, OP_SUB, end, ir_cast(cx, TYPE_U64, a));
    return ir_cast(cx, TYPE_I64, IR(cx, OP_MIN, gap, ir_number(cx, TYPE_U64, (double)VAST)));
}

Node *distance_between(Context *cx, Node *a, Node *b) {
    Node *gap = index_sub(cx, b, a);
    if (is_modest(cx, gap) && !index_may_wrap(cx, a) && !index_may_wrap(cx, b)) return gap;
    if (is_modest(cx, a)) return index_sub(cx, at_most_vast(cx, b), a);
    if (is_modest(cx, b)) return index_sub(cx, b, at_most_vast(cx, a));
    Node *ahead = gap_up_to_vast(cx, a, b);
    Node *behind = IR(cx, OP_NEG, gap_up_to_vast(cx, b, a));
    return IR(cx, OP_SELECT, IR(cx, OP_LE, a, b), ahead, behind);
}

Node *with_safe_steps(Context *cx, Node *loop) {
    Node *index = loop->args[loop->count - 2]->args[0];
    Node *step = range_step(index);
    if (is_integer_constant(step, 1)) return loop;
    bool ends_soon = is_modest(cx, range_end(index));
    if (is_modest(cx, step) ? ends_soon || is_modest(cx, range_first(index))
                            : ends_soon && is_integer_constant(range_first(index), 0))
        return loop;
    Node *last = IR(cx, OP_SUB, ir_index(cx, INT64_MAX), step);
    Nodes body = {0};
    nodes_push(cx, &body, IR(cx, OP_STOP, IR(cx, OP_GT, index, last)));
    nodes_append(cx, &body, ir_last(loop)->args, ir_last(loop)->count);
    return ir_with_body(cx, loop, ir_block(cx, body));
}
