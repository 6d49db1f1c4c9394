/* simplify.c: drop what changes nothing.
 *   before: (let a (map (over i 0 N) (at x i)))  (let b (update y (origin 0) (map (over i 0 N) E)))
 *           (check "..." (le 0 N))               (let unused ...)
 *   after:  uses of a read x, and                (let b (map (over i 0 N) E)) */
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/passes.h"

static Node *copied_tensor(Context *cx, Node *value) {
    Node *element = value->op == OP_MAP ? ir_last(value) : NULL;
    if (!element || element->op != OP_AT || element->args[0]->type != value->type) return NULL;
    return element == ir_at(cx, element->args[0], ir_indices(cx, value).items) ? element->args[0]
                                                                               : NULL;
}

static bool is_worth_no_name(const Node *value) {
    return value->op == OP_VAR || value->op == OP_CONSTANT;
}

static Node *propagate(Rewriter *r, Node *node) {
    if (node->op != OP_LET) return NULL;
    Node *value = rewrite(r, node->args[1]);
    Node *same = is_worth_no_name(value) ? value : copied_tensor(r->cx, value);
    if (!same) return NULL;
    map_put(r->cx, &r->done, node->args[0], same);
    return ir_block(r->cx, (Nodes){0});
}

static Node *truth(Context *cx, bool value) { return ir_number(cx, TYPE_BOOL, value); }

/* The algebra trusts scalar parameters not to overflow, which a check on them must not. */
static bool is_made_of_sizes(Context *cx, Node *node) {
    Nodes variables = ir_free_variables(cx, node);
    for (size_t i = 0; i < variables.count; i++)
        if (!is_size_variable(variables.items[i]) && !is_loop_variable(variables.items[i]))
            return false;
    return true;
}

static Node *decide_comparison(Context *cx, Node *node) {
    bool flipped = node->op == OP_GT || node->op == OP_GE;
    Node *a = node->args[flipped];
    Node *b = node->args[!flipped];
    bool is_strict = node->op == OP_LT || node->op == OP_GT;
    if (node->op == OP_EQ || node->op == OP_NE)
        return index_simplify(cx, a) == index_simplify(cx, b) ? truth(cx, node->op == OP_EQ) : node;
    if (!is_made_of_sizes(cx, node) || index_may_wrap(cx, a) || index_may_wrap(cx, b)) return node;
    if (is_strict ? index_proves_lt(cx, a, b) : index_proves_le(cx, a, b)) return truth(cx, true);
    return (is_strict ? index_proves_le(cx, b, a) : index_proves_lt(cx, b, a)) ? truth(cx, false)
                                                                               : node;
}

static Node *simplify_node(Rewriter *r, Node *node) {
    if (node->op == OP_UPDATE && node->args[2]->type == node->type) return node->args[2];
    if (node->op == OP_CHECK && is_integer_constant(node->args[0], 1))
        return ir_block(r->cx, (Nodes){0});
    if (node->op >= OP_EQ && node->op <= OP_GE && is_index(node->args[0]))
        return decide_comparison(r->cx, node);
    return node;
}

typedef struct {
    Context *cx;
    NodeMap used;
} Sweep;

static bool mark_used(void *state, Node *node) {
    Sweep *sweep = state;
    if (node->op == OP_VAR) map_put(sweep->cx, &sweep->used, node, node);
    return node->op != OP_BLOCK;
}

static bool is_needed(Sweep *sweep, Node *statement) {
    if (statement->op == OP_LET) return map_get(&sweep->used, statement->args[0]);
    if (statement->op != OP_FOR && statement->op != OP_PARALLEL) return true;
    for (size_t i = 0; statement->args[i]->op == OP_CARRY; i++)
        if (map_get(&sweep->used, statement->args[i]->args[0])) return true;
    return ir_contains(sweep->cx, statement, OP_CHECK);
}

static Node *sweep_block(void *state, Node *block) {
    Sweep *sweep = state;
    Node **kept = (Node **)arena_array(&sweep->cx->arena, block->count, sizeof(Node *));
    size_t first = block->count;
    for (size_t i = block->count; i-- > 0;) {
        if (!is_needed(sweep, block->args[i])) continue;
        kept[--first] = map_blocks(sweep->cx, block->args[i], sweep_block, sweep);
        ir_walk(sweep->cx, kept[first], mark_used, sweep);
    }
    return ir_remake(sweep->cx, block, kept + first, block->count - first);
}

Node *simplify(Context *cx, Node *function, const void *machine) {
    (void)machine;
    function =
        rewrite(&(Rewriter){.cx = cx, .before = propagate, .after = simplify_node}, function);
    return map_blocks(cx, function, sweep_block, &(Sweep){.cx = cx});
}
