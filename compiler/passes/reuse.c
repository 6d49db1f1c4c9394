#include "compiler/passes/reuse.h"

#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/describe.h"
#include "compiler/passes/rules.h"

typedef struct {
    Context *cx;
    NodeMap indices; /* from an end, to the shared index for each depth of binding */
    NodeMap *seen;   /* the present block's formulas, to their variables */
    size_t depth;
    Node *fidelity; /* the hint in force, which changes the value of a sum; or null */
} Reuse;

static Node *shared_index(Reuse *reuse, Node *end) {
    Context *cx = reuse->cx;
    Nodes *by_depth = map_get(&reuse->indices, end);
    if (!by_depth) {
        by_depth = arena_alloc(&cx->arena, sizeof *by_depth);
        map_put(cx, &reuse->indices, end, by_depth);
    }
    while (by_depth->count <= reuse->depth)
        nodes_push(cx, by_depth, ir_index_variable(cx, "i", end));
    return by_depth->items[reuse->depth++];
}

static Node *share_indices(Rewriter *r, Node *node) {
    if (node->op != OP_OVER) return NULL;
    Node *index = shared_index(r->state, rewrite(r, range_end(node->args[0])));
    map_put(r->cx, &r->done, node->args[0], index);
    return IR(r->cx, OP_OVER, index);
}

/* A tensor that reads nothing is cheaper to make again than to copy before each update. */
static bool is_worth_sharing(Context *cx, Node *value) {
    return (value->op == OP_MAP || (!is_tensor(value) && ir_contains(cx, value, OP_REDUCE))) &&
           ir_contains(cx, value, OP_AT);
}

static Node *reuse_in(Rewriter *r, Node *node) {
    Reuse *reuse = r->state;
    Context *cx = r->cx;
    if (node->op == OP_BLOCK) {
        NodeMap *outer = reuse->seen;
        Node *fidelity = reuse->fidelity;
        reuse->seen = &(NodeMap){0};
        Nodes statements = {0};
        for (size_t i = 0; i < node->count; i++) {
            if (is_fidelity_hint(node->args[i])) reuse->fidelity = node->args[i]->args[0];
            nodes_push(cx, &statements, rewrite(r, node->args[i]));
        }
        reuse->seen = outer;
        reuse->fidelity = fidelity;
        return ir_remake(cx, node, statements.items, statements.count);
    }
    if (node->op != OP_LET || !is_worth_sharing(cx, node->args[1])) return NULL;
    Node *value = rewrite(r, node->args[1]);
    reuse->depth = 0;
    Node *formula = rewrite(&(Rewriter){.cx = cx, .before = share_indices, .state = reuse}, value);
    if (reuse->fidelity && ir_contains(cx, value, OP_REDUCE))
        formula = IR(cx, OP_YIELD, formula, reuse->fidelity);
    Node *earlier = map_get(reuse->seen, formula);
    if (!earlier) {
        node = rewrite_let(r, node, value);
        map_put(cx, reuse->seen, formula, node->args[0]);
        return node;
    }
    if (ir_contains(cx, value, OP_REDUCE))
        EXPLAIN(cx, node->loc, RULE_REUSE, "reused an earlier result for %s",
                describe_let(cx, node));
    map_put(cx, &r->done, node->args[0], earlier);
    return ir_block(cx, (Nodes){0});
}

Node *reuse_maps(Context *cx, Node *function) {
    return rewrite(&(Rewriter){.cx = cx, .before = reuse_in, .state = &(Reuse){.cx = cx}},
                   function);
}
