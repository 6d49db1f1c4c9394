#include "compiler/passes/speculate.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Nodes varying; /* the variables of the condition, and the reduction's indices */
    Node *length;  /* of the reduction in hand: 0 if it would read an empty tensor */
    bool failed;
} Speculation;

static Node *clamp_read(Speculation *s, Context *cx, Node *at) {
    Node *subscripts[TL_MAX_RANK];
    for (size_t axis = 0; axis + 1 < at->count; axis++) {
        Node *subscript = subscripts[axis] = at->args[axis + 1];
        Node *size = size_of(at->args[0], axis);
        if (index_is_within(cx, subscript, size)) continue;
        s->failed |= !s->length || ir_mentions_any(cx, subscript, s->varying);
        if (s->failed) return at;
        subscript = index_max(cx, subscript, ir_index(cx, 0));
        subscripts[axis] = index_min(cx, subscript, index_offset(cx, size, -1));
        s->length = index_min(cx, s->length, index_mul(cx, s->length, size));
    }
    return ir_at(cx, at->args[0], subscripts);
}

static Node *make_safe(Rewriter *r, Node *node) {
    Speculation *s = r->state;
    Context *cx = r->cx;
    if (node->op == OP_AT) return clamp_read(s, cx, rewrite_operands(r, node));
    if (node->op != OP_REDUCE) return NULL;
    Node *index = node->args[0]->args[0];
    s->failed |= s->length || node->count != 2 || !is_made_of_sizes(cx, range_end(index));
    if (s->failed) return node;
    Speculation inner = {.length = index_max(cx, range_end(index), ir_index(cx, 0))};
    nodes_append(cx, &inner.varying, s->varying.items, s->varying.count);
    nodes_push(cx, &inner.varying, index);
    Node *term =
        rewrite(&(Rewriter){.cx = cx, .before = make_safe, .state = &inner}, ir_last(node));
    s->failed |= inner.failed;
    Node *shorter = ir_index_variable(cx, index->text, inner.length);
    return ir_reduce(cx, (Op)node->value.i, &shorter, 1, ir_replace(cx, term, index, shorter));
}

static Node *speculate(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    if (node->op != OP_BRANCH || !ir_contains(cx, node, OP_REDUCE)) return node;
    Speculation s = {.varying = ir_free_variables(cx, node->args[0])};
    Rewriter guard = {.cx = cx, .before = make_safe, .state = &s};
    Node *taken = rewrite(&guard, node->args[1]);
    Node *other = rewrite(&guard, node->args[2]);
    return s.failed ? node : IR(cx, OP_SELECT, node->args[0], taken, other);
}

Node *speculate_reductions(Context *cx, Node *expression) {
    if (!reduces_under_branch(cx, expression)) return expression;
    return rewrite(&(Rewriter){.cx = cx, .after = speculate}, expression);
}
