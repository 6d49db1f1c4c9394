#include "backends/cpu/extremes.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"

#define VAST (INT64_C(1) << 61)

/* Modest bits leave room below VAST for a factor that counts something. */
enum { MODEST_BITS = 40, ANY_BITS = 64 };

static int64_t bits_of(Context *cx, Node *node, NodeMap *known);

/* Sizes count for nothing, and so does a loop's way from its start: it takes time to go far. */
static int64_t count_bits(Context *cx, Node *node, NodeMap *known) {
    Element element = element_of(node);
    Op op = node->op;
    if (element != TYPE_I64)
        return element_is_float(element) ? ANY_BITS : 8 * element_bytes(element);
    if (op == OP_CONSTANT) return ANY_BITS - 1 - __builtin_clrsbll(node->value.i);
    if (is_size_variable(node) || op == OP_WORKERS || op == OP_EXTENT) return 0;
    if (op == OP_VAR) return node->count ? bits_of(cx, node->args[0], known) : ANY_BITS;
    if (op_info(op)->kind != KIND_ELEMENTWISE || op == OP_SHL) return ANY_BITS;
    int64_t last = bits_of(cx, ir_last(node), known);
    if (op == OP_MOD || op == OP_CAST || op == OP_BITCAST || node->count == 1) return last;
    int64_t first = bits_of(cx, node->args[node->count - 2], known);
    if (op == OP_MUL) return first + last;
    return op == OP_DIV || first > last ? first : last;
}

static int64_t bits_of(Context *cx, Node *node, NodeMap *known) {
    if (!map_count(known, node)) {
        int64_t bits = count_bits(cx, node, known);
        map_add(cx, known, node, 1 + (bits < ANY_BITS ? bits : ANY_BITS));
    }
    return map_count(known, node) - 1;
}

bool is_modest(Context *cx, Node *index) {
    NodeMap known = {.is_private = true};
    int64_t bits = bits_of(cx, index, &known);
    map_release(cx, &known);
    return bits <= MODEST_BITS && !index_may_wrap(cx, index);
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
