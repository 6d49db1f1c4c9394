/* simplify.c: drop what changes nothing.
 *   before: (let a (map (over i 0 N) (at x i)))  (let b (update y (origin 0) (map (over i 0 N) E)))
 *           (check "..." (le 0 N))               (let unused ...)
 *   after:  uses of a read x, and                (let b (map (over i 0 N) E)) */
#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/reuse.h"

static Node *copied_tensor(Context *cx, Node *value) {
    Node *element = value->op == OP_MAP ? ir_last(value) : NULL;
    if (!element || element->op != OP_AT || element->args[0]->type != value->type) return NULL;
    return element == ir_at(cx, element->args[0], ir_indices(cx, value).items) ? element->args[0]
                                                                               : NULL;
}

static bool is_worth_no_name(const Node *value) {
    return value->op == OP_VAR || value->op == OP_CONSTANT;
}

/* An `if` whose condition is known is the side that it takes. */
static Node *take_side(Rewriter *r, Node *branch) {
    Node *condition = rewrite(r, if_condition(branch));
    if (condition->op != OP_CONSTANT) return NULL;
    size_t carries = ir_run_length(branch, 0, OP_CARRY);
    Nodes defined = defined_by(r->cx, branch);
    Nodes values = {0};
    for (size_t i = 0; i < carries; i++) nodes_push(r->cx, &values, branch->args[i]->args[1]);
    Node *side = ir_substitute(r->cx, if_side(branch, condition->value.i), defined.items,
                               values.items, carries);
    Nodes statements = {0};
    for (size_t i = 0; i < side->count - (carries > 0); i++)
        nodes_push(r->cx, &statements, rewrite(r, side->args[i]));
    for (size_t i = 0; i < carries; i++)
        map_put(r->cx, &r->done, defined.items[i],
                ir_name(r->cx, &statements, defined.items[i]->text,
                        rewrite(r, ir_last(side)->args[i])));
    return ir_block(r->cx, statements);
}

/* An update that is yielded in place stays one, even if it is whole: a map cannot stand there. */
static Node *keep_updates(Rewriter *r, Node *yield) {
    Nodes values = {0};
    for (size_t i = 0; i < yield->count; i++) {
        Node *value = yield->args[i];
        nodes_push(r->cx, &values,
                   value->op == OP_UPDATE ? rewrite_operands(r, value) : rewrite(r, value));
    }
    return ir_remake(r->cx, yield, values.items, values.count);
}

static Node *propagate(Rewriter *r, Node *node) {
    if (node->op == OP_YIELD) return keep_updates(r, node);
    if (node->op == OP_IF) return take_side(r, node);
    if (node->op != OP_LET) return NULL;
    Node *value = rewrite(r, node->args[1]);
    Node *same = is_worth_no_name(value) ? value : copied_tensor(r->cx, value);
    if (!same) return NULL;
    map_put(r->cx, &r->done, node->args[0], same);
    return ir_block(r->cx, (Nodes){0});
}

static Node *truth(Context *cx, bool value) { return ir_number(cx, TYPE_BOOL, value); }

/* The algebra's sums and products hold for numbers that wrap. A test such as n * 4 / 4 == n does
 * not, and is there to find that out. */
static bool is_exact_if_wrapped(Context *cx, Node *node) {
    return !ir_contains(cx, node, OP_DIV) && !ir_contains(cx, node, OP_MOD) &&
           !ir_contains(cx, node, OP_MIN) && !ir_contains(cx, node, OP_MAX);
}

static Node *decide_comparison(Context *cx, Node *node) {
    bool flipped = node->op == OP_GT || node->op == OP_GE;
    Node *a = node->args[flipped];
    Node *b = node->args[!flipped];
    bool is_strict = node->op == OP_LT || node->op == OP_GT;
    bool is_trusted = is_made_of_sizes(cx, node);
    if (node->op == OP_EQ || node->op == OP_NE) {
        bool are_equal = a == b || ((is_trusted || is_exact_if_wrapped(cx, node)) &&
                                    index_simplify(cx, a) == index_simplify(cx, b));
        return are_equal ? truth(cx, node->op == OP_EQ) : node;
    }
    if (!is_trusted || index_may_wrap(cx, a) || index_may_wrap(cx, b)) return node;
    if (is_strict ? index_proves_lt(cx, a, b) : index_proves_le(cx, a, b)) return truth(cx, true);
    return (is_strict ? index_proves_le(cx, b, a) : index_proves_lt(cx, b, a)) ? truth(cx, false)
                                                                               : node;
}

/* A size is never negative, whether or not the algebra can tell. */
static bool is_whole_update(Context *cx, const Node *update) {
    for (size_t axis = 0; axis < rank_of(update); axis++) {
        Node *size = size_of(update, axis);
        const Node *written = size_of(update->args[2], axis);
        if (written != size && (written != index_max(cx, size, ir_index(cx, 0)) ||
                                !is_integer_constant(update->args[1]->args[axis], 0)))
            return false;
    }
    return true;
}

static Node *resized(Context *cx, Node *map, const Node *type) {
    if (map->type == type) return map;
    Nodes indices = ir_indices_for(cx, type);
    return ir_map(cx, indices.items, indices.count, ir_map_element(cx, map, indices.items));
}

static bool is_one(const Node *value) {
    return value->op == OP_CONSTANT && element_is_float(element_of(value)) && value->value.f == 1;
}

static Node *simplify_node(Rewriter *r, Node *node) {
    if (node->op == OP_UPDATE && is_whole_update(r->cx, node))
        return resized(r->cx, node->args[2], node->type);
    if (node->op == OP_MUL && is_one(node->args[1])) return node->args[0];
    if ((node->op == OP_CHECK && is_integer_constant(node->args[0], 1)) ||
        (node->op == OP_STOP && is_integer_constant(node->args[0], 0)))
        return ir_block(r->cx, (Nodes){0});
    if (node->op >= OP_EQ && node->op <= OP_GE && is_index(node->args[0]))
        return decide_comparison(r->cx, node);
    return node;
}

typedef struct {
    Context *cx;
    NodeMap used;
    int trials; /* how many sweeps around this one may be thrown away */
} Sweep;

static bool mark_used(void *state, Node *node) {
    Sweep *sweep = state;
    if (node->op == OP_VAR) map_put(sweep->cx, &sweep->used, node, node);
    return node->op != OP_BLOCK;
}

static bool is_needed(Sweep *sweep, Node *statement) {
    Op op = statement->op;
    if (op != OP_LET && op != OP_FOR && op != OP_PARALLEL && op != OP_IF) return true;
    Nodes defined = defined_by(sweep->cx, statement);
    for (size_t i = 0; i < defined.count; i++)
        if (map_get(&sweep->used, defined.items[i])) return true;
    return op != OP_LET && has_effects(sweep->cx, statement);
}

static Node *without_operand(Context *cx, Node *node, size_t position) {
    Nodes kept = {0};
    nodes_append(cx, &kept, node->args, position);
    nodes_append(cx, &kept, node->args + position + 1, node->count - position - 1);
    return kept.count ? ir_remake(cx, node, kept.items, kept.count) : ir_block(cx, kept);
}

/* A loop or an `if` without one of its carried variables, which nothing may need any more. */
static Node *without_carry(Context *cx, Node *statement, size_t carry) {
    Nodes operands = {0};
    for (size_t i = 0; i < statement->count; i++) {
        Node *part = statement->args[i];
        if (part->op == OP_BLOCK)
            part = ir_with_body(cx, part, without_operand(cx, ir_last(part), carry));
        if (i != carry) nodes_push(cx, &operands, part);
    }
    return ir_remake(cx, statement, operands.items, operands.count);
}

static Node *sweep_block(void *state, Node *block);

/* A carried variable is dead if nothing after the statement reads it, and inside it only its own
 * next value does. Finding out takes a sweep of its own, so deep nests are spared. */
static Node *without_dead_carries(Sweep *sweep, Node *statement) {
    enum { DEEPEST_TRIAL = 2 };
    Context *cx = sweep->cx;
    if (statement->op == OP_CALL_HOST || statement->op == OP_KERNEL_CALL ||
        sweep->trials >= DEEPEST_TRIAL)
        return statement;
    for (size_t i = ir_run_length(statement, 0, OP_CARRY); i-- > 0;) {
        const Node *carried = statement->args[i]->args[0];
        if (map_get(&sweep->used, carried)) continue;
        Sweep trial = {.cx = cx, .trials = sweep->trials + 1};
        Node *smaller = map_blocks(cx, without_carry(cx, statement, i), sweep_block, &trial);
        if (!ir_mentions(cx, smaller, carried)) statement = smaller;
    }
    return statement;
}

static Node *sweep_block(void *state, Node *block) {
    Sweep *sweep = state;
    Node **kept = (Node **)arena_array(&sweep->cx->arena, block->count, sizeof(Node *));
    size_t first = block->count;
    for (size_t i = block->count; i-- > 0;) {
        if (!is_needed(sweep, block->args[i])) continue;
        Node *statement = without_dead_carries(sweep, block->args[i]);
        kept[--first] = map_blocks(sweep->cx, statement, sweep_block, sweep);
        ir_walk(sweep->cx, kept[first], mark_used, sweep);
    }
    return ir_remake(sweep->cx, block, kept + first, block->count - first);
}

Node *simplify(Context *cx, Node *function, const void *machine) {
    (void)machine;
    function =
        rewrite(&(Rewriter){.cx = cx, .before = propagate, .after = simplify_node}, function);
    function = keep_past_pops(cx, reuse_maps(cx, function));
    return map_blocks(cx, function, sweep_block, &(Sweep){.cx = cx});
}
