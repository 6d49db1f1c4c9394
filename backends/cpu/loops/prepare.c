#include "backends/cpu/loops/prepare.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* Whether a last bit in its operand can make a whole step in its value. */
static bool is_stepped(const Node *node) {
    Op op = node->op;
    return op == OP_FLOOR || op == OP_CEIL || op == OP_ROUND || op == OP_TRUNC || op == OP_MOD ||
           (node->type && !element_is_float(element_of(node)));
}

static Node *keep_steps_exact(Rewriter *r, Node *node) {
    (void)r;
    return is_stepped(node) ? node : NULL;
}

/* A number that the user wrote or passed, or a count, often divides exactly. */
static bool is_round_number(const Node *divisor) {
    if (divisor->op == OP_CAST && !element_is_float(element_of(divisor->args[1]))) return true;
    return divisor->op == OP_CONSTANT || (divisor->op == OP_VAR && !is_data_variable(divisor));
}

static Node *multiply_instead(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    const Nodes *indices = r->state;
    if (node->op != OP_DIV || is_round_number(node->args[1]) ||
        ir_contains(cx, node->args[0], OP_REDUCE) || ir_contains(cx, node->args[1], OP_REDUCE))
        return node;
    for (size_t i = 0; i < indices->count; i++) {
        if (!ir_mentions(cx, node->args[0], indices->items[i]) ||
            ir_mentions(cx, node->args[1], indices->items[i]))
            continue;
        Node *reciprocal = IR(cx, OP_DIV, ir_number(cx, element_of(node), 1), node->args[1]);
        return IR(cx, OP_MUL, node->args[0], reciprocal);
    }
    return node;
}

Node *with_reciprocals(Context *cx, Node *element, Node *index) {
    Nodes indices = {0};
    if (index) nodes_push(cx, &indices, index);
    Nodes bound = ir_collect(cx, element, OP_OVER);
    for (size_t i = 0; i < bound.count; i++) nodes_push(cx, &indices, bound.items[i]->args[0]);
    Rewriter r = {
        .cx = cx, .before = keep_steps_exact, .after = multiply_instead, .state = &indices};
    return rewrite(&r, element);
}

typedef struct {
    Context *cx;
    Nodes varying, found;
} InvariantSearch;

/* A product may yet be contracted with a sum, and an index must stay in sight of the algebra. */
static bool find_invariants(void *state, Node *node) {
    InvariantSearch *s = state;
    Context *cx = s->cx;
    if (!node->type || is_index(node) || node->op == OP_VAR) return false;
    if (node->op != OP_MUL && !ir_mentions_any(cx, node, s->varying) && reads_in_range(cx, node)) {
        if (ir_contains(cx, node, OP_AT)) nodes_push(cx, &s->found, node);
        return false;
    }
    Nodes own = ir_indices(cx, node);
    nodes_append(cx, &s->varying, own.items, own.count);
    return node->op != OP_AT;
}

Node *hoist_invariants(Context *cx, Node *element, Node *index, Nodes *out) {
    InvariantSearch s = {.cx = cx};
    nodes_push(cx, &s.varying, index);
    ir_walk(cx, element, find_invariants, &s);
    Nodes names = {0};
    for (size_t i = 0; i < s.found.count; i++)
        nodes_push(cx, &names, ir_let(cx, out, "common", s.found.items[i]));
    return ir_substitute(cx, element, s.found.items, names.items, names.count);
}
