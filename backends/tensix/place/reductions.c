/* reductions.c: each reduction in the form that tiles take.
 *   before: (reduce add (over k 0 (add i 1)) (mul (at s i) (at x i k)))
 *   after:  (mul (reduce add (over k 0 64) (select (lt k (add i 1)) (at x i k) 0.0)) (at s i)) */
#include "backends/tensix/place/blocks.h"
#include "compiler/passes/analysis.h"

/* Splits a term into the factors that vary with the indices, and those that do not. */
static Node *varying_factors(Context *cx, Node *term, Nodes indices, Node **fixed) {
    Node *varying = NULL;
    if (!ir_mentions_any(cx, term, indices)) {
        *fixed = *fixed ? IR(cx, OP_MUL, *fixed, term) : term;
    } else if (term->op == OP_DIV && !ir_mentions_any(cx, term->args[1], indices)) {
        varying = varying_factors(cx, term->args[0], indices, fixed);
        *fixed = IR(cx, OP_DIV, *fixed ? *fixed : ir_number(cx, TYPE_F32, 1), term->args[1]);
    } else if (term->op == OP_MUL && term->args[0] != term->args[1]) {
        Node *a = varying_factors(cx, term->args[0], indices, fixed);
        Node *b = varying_factors(cx, term->args[1], indices, fixed);
        varying = a && b ? IR(cx, OP_MUL, a, b) : a ? a : b;
    } else {
        varying = term;
    }
    return varying;
}

/* A factor outside the sum leaves the matmul's operands as they come from DRAM. If no term
 * differs from the next there is no matmul, which would round them. */
static Node *factored(Context *cx, Node *sum) {
    enum { LARGEST_TERM = 4096 };
    Nodes indices = ir_indices(cx, sum);
    if (sum->value.i != OP_ADD || element_of(sum) != TYPE_F32 || sum->weight > LARGEST_TERM)
        return sum;
    for (size_t i = 0; i < indices.count; i++)
        if (!index_proves_lt(cx, ir_index(cx, 0), range_end(indices.items[i]))) return sum;
    Node *fixed = NULL;
    Node *term = varying_factors(cx, ir_last(sum), indices, &fixed);
    if (term) return fixed ? IR(cx, OP_MUL, ir_with_body(cx, sum, term), fixed) : sum;
    for (size_t i = 0; i < indices.count; i++)
        fixed = IR(cx, OP_MUL, fixed, ir_cast(cx, TYPE_F32, range_end(indices.items[i])));
    return fixed;
}

/* A range that differs from element to element becomes the longest, under a mask. */
static Node *squared(Context *cx, Node *reduction, Nodes bound) {
    Nodes indices = ir_indices(cx, reduction);
    Nodes old = ir_indices(cx, reduction);
    Node *mask = NULL;
    for (size_t i = 0; i < indices.count; i++) {
        Node *end = range_end(old.items[i]);
        int64_t most = ir_mentions_any(cx, end, bound) ? bound_of(cx, end) : UNBOUNDED;
        if (most == UNBOUNDED) continue;
        indices.items[i] = ir_index_variable(cx, old.items[i]->text, ir_index(cx, most));
        Node *within = IR(cx, OP_LT, old.items[i], end);
        mask = mask ? IR(cx, OP_AND, mask, within) : within;
    }
    if (!mask) return reduction;
    mask = guard_reads(cx, ir_substitute(cx, mask, old.items, indices.items, old.count));
    Node *term = ir_substitute(cx, ir_last(reduction), old.items, indices.items, old.count);
    Node *identity = identity_of(cx, reduction);
    term = IR(cx, OP_SELECT, mask, guard_reads(cx, term), identity);
    return ir_reduce(cx, (Op)reduction->value.i, indices.items, indices.count, term);
}

static Node *prepare_reduction(Rewriter *r, Node *node) {
    if (node->op != OP_REDUCE) return node;
    return factored(r->cx, squared(r->cx, node, *(Nodes *)r->state));
}

Node *with_plain_reductions(Context *cx, Node *statement) {
    if (!ir_contains(cx, statement, OP_REDUCE)) return statement;
    Nodes bound = ir_collect(cx, statement, OP_OVER);
    for (size_t i = 0; i < bound.count; i++) bound.items[i] = bound.items[i]->args[0];
    return rewrite(&(Rewriter){.cx = cx, .after = prepare_reduction, .state = &bound}, statement);
}
