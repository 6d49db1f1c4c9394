/* reductions.c: which way a reduction goes. Along tiles, a sum is a matmul and a maximum is
 * pooled. Along an outer axis, and for whatever else those cannot do, it is a loop. */
#include "backends/tensix/compute/compute.h"
#include "compiler/passes/analysis.h"

#include <math.h>

enum { LONGEST_BLOCK = 1 << 15 };

static Node *with_term(Context *cx, const Node *reduction, Nodes indices, Node *term) {
    return ir_reduce(cx, (Op)reduction->value.i, indices.items, indices.count, term);
}

static Node *lengthened(Context *cx, Node *term, Node **index, int64_t length, Node *filler) {
    Node *longer = ir_index_variable(cx, (*index)->text, ir_index(cx, length));
    Node *is_inside = IR(cx, OP_LT, longer, range_end(*index));
    term = IR(cx, OP_SELECT, is_inside, ir_replace(cx, term, *index, longer), filler);
    *index = longer;
    return term;
}

Node *padded_term(Context *cx, Node *term, Node **index, Node *filler) {
    int64_t length = range_end(*index)->value.i;
    if (length % TILE_SIDE == 0) return term;
    return lengthened(cx, term, index, tiles_along(length) * TILE_SIDE, filler);
}

typedef struct {
    Compute *c;
    Node *index;
    double length;
} Bound;

static bool bound_by_read(void *state, Node *node) {
    Bound *bound = state;
    const Held *held = node->op == OP_AT ? held_by(bound->c, node) : NULL;
    for (size_t axis = 0; held && axis < held->rank; axis++) {
        const Node *stride = index_stride(bound->c->cx, node->args[axis + 1], bound->index);
        if (stride && stride->op == OP_CONSTANT && stride->value.i)
            bound->length = fmin(bound->length, (double)held->sizes[axis]);
    }
    return node->op != OP_BRANCH;
}

static int64_t longest_range(Compute *c, Node *reduction) {
    Node *index = reduction->args[0]->args[0];
    Bound bound = {c, index, range_of(c->cx, range_end(index)).high};
    ir_walk(c->cx, ir_last(reduction), bound_by_read, &bound);
    return (int64_t)fmax(0, fmin(bound.length, INT32_MAX));
}

/* The index over the most that it can range, masked. */
static Node *over_fixed_range(Compute *c, Node *reduction) {
    Context *cx = c->cx;
    Node *index = reduction->args[0]->args[0];
    int64_t length = extent_of(cx, ir_index(cx, longest_range(c, reduction)));
    Node *term = lengthened(cx, ir_last(reduction), &index, length, identity_of(cx, reduction));
    return with_term(cx, reduction, (Nodes){&index, 1, 1}, term);
}

Node *reduce_serially(Compute *c, Nodes indices, Node *const *lanes, Node *reduction) {
    Context *cx = c->cx;
    Nodes used = used_among(cx, reduction, indices);
    Node *term = ir_cast(cx, TYPE_F32, ir_last(reduction));
    Node *start = ir_cast(cx, TYPE_F32, identity_of(cx, reduction));
    if (used.count) start = ir_map(cx, used.items, used.count, start);
    Node *total = ir_data_variable(cx, "total", start->type);
    Node *next =
        IR(cx, (Op)reduction->value.i, used.count ? ir_at(cx, total, used.items) : total, term);
    Nodes body = {0};
    next = ir_let(cx, &body, "total", used.count ? ir_map(cx, used.items, used.count, next) : next);
    nodes_push(cx, &body, IR(cx, OP_YIELD, next));
    Node *index = reduction->args[0]->args[0];
    Node *counter = ir_index_variable(cx, index->text, range_end(index));
    Node *block = ir_replace(cx, ir_block(cx, body), index, counter);
    Node *carry = IR(cx, OP_CARRY, total, start);
    lower_own_loop(c, IR(cx, OP_FOR, carry, IR(cx, OP_OVER, counter), block),
                   lanes ? layout_with_lanes(used, lanes) : choose_layout(c, used, term));
    Held *result = map_get(&c->held, total);
    if (!result) return ir_number(cx, element_of(reduction), 0); /* after an error */
    result->sources = sources_of(c, reduction);
    result->integers = range_in_tiles(c, reduction);
    return name_held(c, result, element_of(reduction), used);
}

/* Whether the tensors that it reads have one of the map's lanes on an outer axis. */
static bool is_misplaced(Plan *plan, Node *reduction) {
    Compute *c = plan->c;
    Nodes used = used_among(c->cx, reduction, plan->space.indices);
    Layout natural = choose_layout(c, used, reduction);
    for (size_t axis = 0; axis < used.count; axis++) {
        Node *index = used.items[axis];
        bool is_lane = index == plan->space.lanes[DOWN] || index == plan->space.lanes[ACROSS];
        if (is_lane && natural.axes[DOWN] != (int)axis && natural.axes[ACROSS] != (int)axis &&
            direction_of(c, index, reduction) != ANYWHERE)
            return true;
    }
    return false;
}

static bool is_product(Plan *plan, Node *value) {
    if (value->op != OP_REDUCE || value->value.i != OP_ADD) return false;
    if (element_of(value) != TYPE_F32 &&
        magnitude_of(plan->c, ir_last(value)) > LARGEST_BF16_INTEGER)
        return false;
    return !is_misplaced(plan, value) && is_matrix_product(plan, value) &&
           !is_wide_sum(plan, value);
}

/* Counts the products in a sum of them and of one read at most, which *start becomes. Else -1. */
static int count_products(Plan *plan, Node *value, Node **start) {
    if (value->op == OP_ADD && value->weight < UINT16_MAX &&
        ir_contains(plan->c->cx, value, OP_REDUCE)) {
        int first = count_products(plan, value->args[0], start);
        int second = first < 0 ? -1 : count_products(plan, value->args[1], start);
        return second < 0 ? -1 : first + second;
    }
    if (is_product(plan, value)) return 1;
    bool is_constant = value->op == OP_CONSTANT ||
                       (value->op == OP_AT && map_get(&plan->c->recipes, value->args[0]));
    if (*start || (!is_constant && !held_by(plan->c, without_widening(value)))) return -1;
    *start = value;
    return 0;
}

static void add_products(Plan *plan, Node *value) {
    if (value->op == OP_REDUCE) add_product(plan, value);
    for (size_t i = 0; value->op == OP_ADD && i < value->count; i++)
        add_products(plan, value->args[i]);
}

/* Whether one call loads it. */
static bool is_loaded(Node *tile) {
    tile = without_widening(tile);
    return tile->op == OP_TILE_OF || tile->op == OP_FULL || tile->op == OP_TRANSPOSE ||
           tile->op == OP_SPREAD_ROW || tile->op == OP_SPREAD_COLUMN;
}

/* One sum stays in DST. Any other waits in a buffer. */
static Node *sum_tile(Plan *plan, Node *value, Node *start) {
    Context *cx = plan->c->cx;
    if (plan->sum)
        return tile_for(plan,
                        hoist(plan->c, "product", plan->space.indices, plan->space.lanes, value));
    plan->sum = ir_variable(cx, "sum", block_type(cx, TYPE_F32, 1));
    plan->start = float_tile(cx, 0);
    add_products(plan, value);
    if (!start) return plan->sum;
    Node *tile = tile_for(plan, start);
    if (!is_loaded(tile)) return IR(cx, OP_ADD, plan->sum, tile);
    plan->start = tile;
    return plan->sum;
}

static Node *nested(Context *cx, Node *reduction) {
    Nodes indices = ir_indices(cx, reduction);
    Node *inner = with_term(cx, reduction, (Nodes){indices.items + 1, indices.count - 1, 0},
                            ir_last(reduction));
    return with_term(cx, reduction, (Nodes){indices.items, 1, 0}, inner);
}

/* The term, with each reduction that is the same for all of the index's values worked out first. */
static Node *without_invariants(Plan *plan, Node *term, const Node *index) {
    Context *cx = plan->c->cx;
    Nodes inner = ir_collect(cx, term, OP_REDUCE);
    for (size_t i = 0; i < inner.count; i++) {
        if (ir_mentions(cx, inner.items[i], index)) continue;
        Node *held = hoist(plan->c, "reduced", plan->space.indices, NULL, inner.items[i]);
        term = ir_replace(cx, term, inner.items[i], held);
    }
    return term;
}

static Node *simpler_reduction(Plan *plan, Node *reduction) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    const Space *space = &plan->space;
    if (is_misplaced(plan, reduction)) return hoist(c, "reduced", space->indices, NULL, reduction);
    if (reduction->count > 2) return nested(cx, reduction);

    Node *index = reduction->args[0]->args[0];
    Node *term = ir_last(reduction);
    Node *end = range_end(index);
    if (end->op == OP_CONSTANT && end->value.i <= 1)
        return end->value.i == 1 ? ir_replace(cx, term, index, ir_index(cx, 0))
                                 : identity_of(cx, reduction);
    bool is_outer =
        direction_of(c, index, term) == OUTER || longest_range(c, reduction) > LONGEST_BLOCK;
    if (end->op != OP_CONSTANT && (!is_outer || ir_mentions_any(cx, end, space->indices)))
        return over_fixed_range(c, reduction);

    bool is_wide = is_wide_sum(plan, reduction);
    term = without_invariants(plan, term, index);
    reduction = ir_with_body(cx, reduction, term);
    if (is_wide) return sum_in_pieces(plan, reduction);
    bool uses_both = space->lanes[DOWN] && ir_mentions(cx, term, space->lanes[DOWN]) &&
                     space->lanes[ACROSS] && ir_mentions(cx, term, space->lanes[ACROSS]);
    Op op = (Op)reduction->value.i;
    if ((op == OP_MAX || op == OP_MIN) && !is_outer && !uses_both)
        return reduce_extreme(plan, reduction);
    return reduce_serially(c, space->indices, NULL, reduction);
}

Node *reduction_tile(Plan *plan, Node *value) {
    if (value->op != OP_REDUCE && value->op != OP_ADD) return NULL;
    Op op = value->op == OP_REDUCE ? (Op)value->value.i : OP_ADD;
    if ((op == OP_ADD || op == OP_MUL) && is_data(plan->c, value)) require_exact(plan->c, value);
    Node *start = NULL;
    if (count_products(plan, value, &start) > 0) return sum_tile(plan, value, start);
    return value->op == OP_REDUCE ? tile_for(plan, simpler_reduction(plan, value)) : NULL;
}
