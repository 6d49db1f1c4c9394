/* products.c: a sum as a matmul. The factors that use the row's index make the left
 * operand, and those that use the column's the right. A side with no factor is a tile of ones. */
#include "backends/tensix/compute/compute.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Node *depth;           /* the index of the sum that runs along tiles */
    Node *operands[SIDES]; /* the left and the right; null for ones */
    Nodes factors, masks;  /* a term is 0 unless every mask is true */
} Factoring;

static bool uses(Context *cx, Node *value, const Node *index) {
    return index && ir_mentions(cx, value, index);
}

/* Splits a term only as far as it must: what uses one side alone is multiplied there, in f32. */
static bool collect_factors(Plan *plan, Node *term, Factoring *factoring) {
    Context *cx = plan->c->cx;
    Node *const *lanes = plan->space.lanes;
    bool uses_both = uses(cx, term, lanes[DOWN]) && uses(cx, term, lanes[ACROSS]);
    bool is_pair =
        term->op == OP_MUL && term->args[0] != term->args[1] &&
        (!(uses(cx, term->args[0], lanes[DOWN]) || uses(cx, term->args[0], lanes[ACROSS])) !=
         !(uses(cx, term->args[1], lanes[DOWN]) || uses(cx, term->args[1], lanes[ACROSS])));
    if (!uses_both && !is_pair) {
        nodes_push(cx, &factoring->factors, ir_cast(cx, TYPE_F32, term));
        return true;
    }
    switch (term->op) {
    case OP_MUL:
        return collect_factors(plan, term->args[0], factoring) &&
               collect_factors(plan, term->args[1], factoring);
    case OP_DIV:
        return element_of(term) == TYPE_F32 && collect_factors(plan, term->args[0], factoring) &&
               term->args[0]->op != OP_CONSTANT &&
               collect_factors(plan, IR(cx, OP_DIV, ir_number(cx, TYPE_F32, 1), term->args[1]),
                               factoring);
    case OP_SELECT:
    case OP_BRANCH:
        nodes_push(cx, &factoring->masks, term->args[0]);
        return is_zero(term->args[2]) &&
               !(uses(cx, term->args[0], lanes[DOWN]) && uses(cx, term->args[0], lanes[ACROSS])) &&
               collect_factors(plan, term->args[1], factoring);
    default: return false;
    }
}

/* The one index that is not on an outer axis. */
static Node *depth_of(Compute *c, Node *sum) {
    Nodes indices = ir_indices(c->cx, sum);
    Node *depth = NULL;
    for (size_t i = 0; i < indices.count; i++) {
        const Node *end = range_end(indices.items[i]);
        if (end->op != OP_CONSTANT || end->value.i < 2) return NULL;
        if (direction_of(c, indices.items[i], ir_last(sum)) == OUTER) continue;
        if (depth) return NULL;
        depth = indices.items[i];
    }
    return depth;
}

/* Where a factor that uses neither side goes: opposite the others, or where it lies already. */
static Direction free_side(Plan *plan, const Factoring *factoring, Node *factor) {
    Context *cx = plan->c->cx;
    bool has[SIDES] = {false};
    for (Direction side = 0; side < SIDES; side++)
        for (size_t i = 0; i < factoring->factors.count; i++)
            has[side] |= uses(cx, factoring->factors.items[i], plan->space.lanes[side]);
    if (has[DOWN] != has[ACROSS]) return has[DOWN] ? ACROSS : DOWN;
    return has[DOWN] || direction_of(plan->c, factoring->depth, factor) != DOWN ? DOWN : ACROSS;
}

static bool factor_sum(Plan *plan, Node *sum, Factoring *factoring) {
    Context *cx = plan->c->cx;
    Node *const *lanes = plan->space.lanes;
    *factoring = (Factoring){.depth = depth_of(plan->c, sum)};
    if (!factoring->depth || !collect_factors(plan, ir_last(sum), factoring)) return false;
    Node **operands = factoring->operands;
    for (size_t i = 0; i < factoring->factors.count; i++) {
        Node *factor = factoring->factors.items[i];
        Direction side = uses(cx, factor, lanes[DOWN])     ? DOWN
                         : uses(cx, factor, lanes[ACROSS]) ? ACROSS
                                                           : free_side(plan, factoring, factor);
        operands[side] = operands[side] ? IR(cx, OP_MUL, operands[side], factor) : factor;
    }
    for (size_t i = 0; i < factoring->masks.count; i++) {
        for (Direction side = 0; side < SIDES; side++) {
            Node *mask = factoring->masks.items[i];
            if (uses(cx, mask, lanes[!side])) continue;
            Node *value = operands[side] ? operands[side] : ir_number(cx, TYPE_F32, 1);
            operands[side] = IR(cx, OP_SELECT, mask, value, ir_number(cx, TYPE_F32, 0));
        }
    }
    return true;
}

bool is_matrix_product(Plan *plan, Node *sum) { return factor_sum(plan, sum, &(Factoring){0}); }

Node *only_factor(Plan *plan, Node *sum) {
    Factoring factoring;
    bool has_one = factor_sum(plan, sum, &factoring) && factoring.factors.count == 1;
    return has_one ? factoring.factors.items[0] : NULL;
}

/* `space` has the sum's indices too, the depth last. Past the depth's end an operand is zero, since
 * even the other operand's zeros would not cancel a NaN. */
static Node *operand_tile(Plan *plan, Space space, Direction side, Node *value, bool *transposed) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    if (!value) return constant_tile(c, "ones", ir_number(cx, TYPE_BF16, 1), BY_MATRIX_UNIT);
    Node *depth = space.lanes[!side] = space.indices.items[space.indices.count - 1];
    bool is_padded = range_end(depth)->value.i % TILE_SIDE == 0 || is_zero_past(c, value, depth);
    Node *tile = is_padded ? matrix_operand(c, &space, value, transposed) : NULL;
    if (tile) return tile;

    Nodes indices = {0};
    nodes_append(cx, &indices, space.indices.items, space.indices.count - 1);
    value = padded_term(cx, value, &depth, ir_number(cx, TYPE_F32, 0));
    nodes_push(cx, &indices, depth);
    space.indices = indices;
    space.lanes[!side] = depth;
    Node *read = map_get(&plan->operands[side], value);
    if (!read) {
        bool lies_across = transposed && direction_of(c, depth, value) == ACROSS;
        Node *const lanes[SIDES] = {space.lanes[lies_across], space.lanes[!lies_across]};
        read = hoist(c, "operand", indices, lanes, value);
        map_put(cx, &plan->operands[side], value, read);
    }
    return matrix_operand(c, &space, read, transposed);
}

void add_product(Plan *plan, Node *sum) {
    Context *cx = plan->c->cx;
    Factoring factoring;
    if (!factor_sum(plan, sum, &factoring)) internal_error("this sum is no matrix product");
    protect_integer(plan->c, ir_last(sum));
    Product product = {.is_transposed = false};
    Space space = plan->space;
    space.indices = space.counters = (Nodes){0};
    nodes_append(cx, &space.indices, plan->space.indices.items, plan->space.indices.count);
    Nodes own = ir_indices(cx, sum);
    for (size_t i = 0; i <= own.count; i++) {
        Node *index = i < own.count ? own.items[i] : factoring.depth;
        if (i < own.count && index == factoring.depth) continue;
        int64_t count = extent_of(cx, range_end(index));
        nodes_push(cx, &space.indices, index);
        nodes_push(cx, &product.counters,
                   step_counter(cx, i < own.count ? index->text : "k",
                                i < own.count ? count : tiles_along(count)));
    }
    nodes_append(cx, &space.counters, plan->space.counters.items, plan->space.counters.count);
    nodes_append(cx, &space.counters, product.counters.items, product.counters.count);
    product.left = operand_tile(plan, space, DOWN, factoring.operands[DOWN], NULL);
    product.right =
        operand_tile(plan, space, ACROSS, factoring.operands[ACROSS], &product.is_transposed);
    LIST_PUSH(&cx->arena, &plan->products, product);
}
