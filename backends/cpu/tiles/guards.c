/* guards.c: make a product of a sum whose terms are guarded, such as a padded convolution.
 *   before: (let y (map ... (reduce add ... (branch INSIDE (mul W X) 0.0))))
 *   after:  (if (carry y (empty T)) W_IS_FINITE
 *             (block the map of (mul W (branch INSIDE X 0.0))) (block the map as it was))
 * A term that was 0 becomes W * 0, which is the same only while W is finite. */
#include "backends/cpu/passes.h"
#include "backends/cpu/products/product.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* The sum with its guard round one factor, if that makes it a matrix product; else null. */
static Node *with_guard_inside(Context *cx, Node *sum, Nodes indices, Node **unguarded) {
    Node *term = ir_last(sum);
    if ((term->op != OP_BRANCH && term->op != OP_SELECT) || term->args[1]->op != OP_MUL ||
        !is_zero(term->args[2]))
        return NULL;
    /* The factor is checked once, over a box. */
    Nodes depths = ir_indices(cx, sum);
    if (ranges_follow(cx, depths, indices) || ranges_follow(cx, depths, depths)) return NULL;
    for (size_t side = 0; side < 2; side++) {
        *unguarded = term->args[1]->args[side];
        if (!reads_in_range(cx, *unguarded) || ir_contains(cx, *unguarded, OP_REDUCE)) continue;
        Node *guarded = IR(cx, term->op, term->args[0], term->args[1]->args[!side], term->args[2]);
        Node *product = ir_with_body(cx, sum, IR(cx, OP_MUL, *unguarded, guarded));
        Contraction contraction;
        if (match_matrix_product(cx, product, indices, &contraction)) return product;
    }
    return NULL;
}

/* Whether the factor is finite at every value of the indices. */
static Node *is_finite_everywhere(Context *cx, Node *factor, Nodes indices, Nodes *out) {
    Nodes used = {0};
    Nodes fresh = {0};
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = indices.items[i];
        if (!ir_mentions(cx, factor, index)) continue;
        nodes_push(cx, &used, index);
        nodes_push(cx, &fresh, ir_index_variable(cx, index->text, range_end(index)));
    }
    Node *zero = ir_number(cx, element_of(factor), 0);
    Node *term =
        IR(cx, OP_MUL, ir_substitute(cx, factor, used.items, fresh.items, used.count), zero);
    Node *total = ir_reduce(cx, OP_ADD, fresh.items, fresh.count, term);
    return IR(cx, OP_EQ, ir_let(cx, out, "nan_unless_finite", total), zero);
}

static Node *yielding(Context *cx, const char *name, Node *map) {
    Nodes statements = {0};
    Node *value = ir_let(cx, &statements, name, map);
    nodes_push(cx, &statements, IR(cx, OP_YIELD, value));
    return ir_block(cx, statements);
}

static Node *move_guard(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    if (node->type || node->op == OP_PARALLEL) return node;
    if (node->op != OP_LET || node->args[1]->op != OP_MAP) return NULL;
    Node *variable = node->args[0];
    Node *map = node->args[1];
    Nodes sums = ir_collect(cx, map, OP_REDUCE);
    Nodes indices = ir_indices(cx, map);
    Node *factor = NULL;
    Node *product = sums.count == 1 ? with_guard_inside(cx, sums.items[0], indices, &factor) : NULL;
    if (!product) return node;
    Node *fast = ir_replace(cx, map, sums.items[0], product);
    bool needs_check = element_is_float(element_of(factor));
    EXPLAIN(cx, cx->here, "move-guards",
            "moved the condition in '%s' onto one operand of a product%s", variable->text,
            needs_check ? ", for calls in which the other is finite" : "");
    if (!needs_check) return IR(cx, OP_LET, variable, fast);

    Nodes out = {0};
    Nodes depth = ir_indices(cx, product);
    nodes_append(cx, &indices, depth.items, depth.count);
    Node *is_finite = is_finite_everywhere(cx, factor, indices, &out);
    Node *start = ir_let(cx, &out, variable->text, IR(cx, OP_EMPTY, map->type));
    Node *carry = IR(cx, OP_CARRY, variable, start);
    Node *taken = yielding(cx, variable->text, fast);
    nodes_push(cx, &out, IR(cx, OP_IF, carry, is_finite, taken, yielding(cx, variable->text, map)));
    return ir_block(cx, out);
}

Node *move_guards(Context *cx, Node *function, const void *machine) {
    (void)machine;
    return rewrite(&(Rewriter){.cx = cx, .before = move_guard}, function);
}
