#include "compiler/passes/group_cost.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/contraction.h"

/* Tiles that a group should have, to feed a machine of any size and to end evenly. */
enum { AMPLE_TILES = 64, FEWEST_TILES = 4 };

typedef struct {
    Context *cx;
    const FusionCosts *costs;
    const Group *group;
    const bool *is_local;
} Model;

static Node *extent(const Model *m, size_t axis) {
    return range_end(stage_index(m->group->stages.items, axis));
}

/* The axis of the group that an index of a stage runs along, or the group's rank. */
static size_t axis_along(const Model *m, const Stage *stage, const Node *index) {
    size_t axis = 0;
    while (axis < m->group->rank && stage_index(stage, axis) != index) axis++;
    return axis;
}

static Node *points(const Model *m) {
    Node *count = ir_index(m->cx, 1);
    for (size_t axis = 0; axis < m->group->rank; axis++)
        count = index_mul(m->cx, count, extent(m, axis));
    return count;
}

/* A stage's elements at one point of the group. */
static Node *width(const Model *m, const Stage *stage) {
    Nodes indices = ir_indices(m->cx, stage_map(stage));
    Node *count = ir_index(m->cx, 1);
    for (size_t i = 0; i < indices.count; i++)
        if (axis_along(m, stage, indices.items[i]) == m->group->rank)
            count = index_mul(m->cx, count, range_end(indices.items[i]));
    return count;
}

/* The most terms that a stage reduces for one element; a ragged range counts as one. */
static Node *depth(const Model *m, const Stage *stage, bool add_up) {
    Context *cx = m->cx;
    Nodes around = ir_indices(cx, stage_map(stage));
    Nodes reductions = ir_collect(cx, stage_map(stage), OP_REDUCE);
    Node *result = ir_index(cx, !add_up);
    for (size_t i = 0; i < reductions.count; i++) {
        Nodes indices = ir_indices(cx, reductions.items[i]);
        Node *terms = ir_index(cx, 1);
        for (size_t j = 0; j < indices.count; j++) {
            Node *end = range_end(indices.items[j]);
            if (!ir_mentions_any(cx, end, around) && !ir_mentions_any(cx, end, indices) &&
                !ir_contains(cx, end, OP_AT))
                terms = index_mul(cx, terms, end);
        }
        result = add_up ? index_add(cx, result, terms) : index_max(cx, result, terms);
    }
    return result;
}

static Node *clamped(Context *cx, Node *value, int64_t low, int64_t high) {
    return index_min(cx, index_max(cx, value, ir_index(cx, low)), ir_index(cx, high));
}

/* Whether some stage reads or writes memory in order along this axis. */
static bool is_innermost(const Model *m, size_t axis) {
    for (size_t i = 0; i < m->group->stages.count; i++) {
        const Stage *stage = &m->group->stages.items[i];
        Nodes reads = accesses_of(m->cx, stage_map(stage), NULL);
        for (size_t j = 0; j < reads.count; j++)
            if (reads.items[j]->count > 2 && ir_last(reads.items[j]) == stage_index(stage, axis))
                return true;
    }
    return false;
}

/* Memory is quicker in long runs, so a strip of columns may outgrow L1, if enough are left. */
static Node *strip_width(const Model *m, Node *rows, Node *columns) {
    enum { SHARE_OF_CACHE = 4, FEWEST_STRIPS = 16, MOST_RUNS = 8 };
    Context *cx = m->cx;
    Node *fitting = index_div(cx, ir_index(cx, m->costs->cached_elements / SHARE_OF_CACHE), rows);
    Node *shared = index_div(cx, columns, ir_index(cx, FEWEST_STRIPS));
    return clamped(cx, index_min(cx, fitting, shared), 0, MOST_RUNS * m->costs->run);
}

/* From the last axis outwards, until the tile is full. */
static void plan_rows(const Model *m, GroupPlan *plan, Nodes *before) {
    Context *cx = m->cx;
    Node *one = ir_index(cx, 1);
    Node *row = one;
    for (size_t i = 0; i < m->group->stages.count; i++) {
        const Stage *stage = &m->group->stages.items[i];
        row = index_max(cx, row, index_mul(cx, width(m, stage), depth(m, stage, false)));
    }
    Node *room = index_div(cx, ir_index(cx, m->costs->tile_elements), row);
    Node *tiles = one;
    for (size_t axis = m->group->rank; axis-- > 0;) {
        int64_t run = axis + 1 == m->group->rank && is_innermost(m, axis) ? m->costs->run : 1;
        if (run > 1) room = index_max(cx, room, strip_width(m, row, extent(m, axis)));
        room = index_scale(cx, index_max(cx, index_div(cx, room, ir_index(cx, run)), one), run);
        Node *step = plan->steps[axis] = ir_name(cx, before, "rows", room);
        tiles = index_mul(cx, tiles, index_ceil_div(cx, extent(m, axis), step));
        room = index_div(cx, step, index_max(cx, extent(m, axis), one));
        if (run > 1) room = index_div(cx, room, index_min(cx, row, ir_index(cx, run)));
    }
    Node *elements = index_mul(cx, row, points(m));
    bool starves = index_proves_lt(cx, tiles, ir_index(cx, FEWEST_TILES)) &&
                   index_proves_lt(cx, ir_index(cx, m->costs->cached_elements), elements);
    plan->is_better = ir_number(cx, TYPE_BOOL, !starves);
    plan->reason = "its few long rows would leave cores idle";
}

/* The axis along which a product reuses one of its operands, or the group's rank. */
static size_t reusing_axis(const Model *m) {
    Context *cx = m->cx;
    for (size_t i = 0; i < m->group->stages.count; i++) {
        const Stage *stage = &m->group->stages.items[i];
        Nodes reductions = ir_collect(cx, stage_map(stage), OP_REDUCE);
        for (size_t j = 0; stage->is_product && j < reductions.count; j++) {
            Contraction product;
            if (!match_contraction(cx, reductions.items[j], ir_indices(cx, stage_map(stage)),
                                   &product))
                continue;
            size_t axis = axis_along(m, stage, product.row);
            if (axis == m->group->rank) axis = axis_along(m, stage, product.column);
            if (axis < m->group->rank) return axis;
        }
    }
    return m->group->rank;
}

static Node *at_least(Context *cx, Node *a, Node *b) {
    Node *is_not = is_less(cx, a, b);
    return is_not->op == OP_CONSTANT ? IR(cx, OP_NOT, is_not) : IR(cx, OP_GE, a, b);
}

/* Each tile packs the products' other operands anew. Against that stands the traffic that each row
 * saves: of the tensors that stay in a tile, or of an operand that siblings share. */
typedef struct {
    Node *saved, *packed;
    bool saves_a_tensor;
} Traffic;

static Traffic traffic_of(const Model *m) {
    Context *cx = m->cx;
    Traffic traffic = {.saved = ir_index(cx, 0), .packed = ir_index(cx, 0)};
    for (size_t i = 0; i < m->group->stages.count; i++) {
        const Stage *stage = &m->group->stages.items[i];
        Node *elements = width(m, stage);
        if (m->is_local[i]) traffic.saved = index_add(cx, traffic.saved, elements);
        traffic.saves_a_tensor |= m->is_local[i];
        if (stage->is_product)
            traffic.packed =
                index_add(cx, traffic.packed, index_mul(cx, elements, depth(m, stage, true)));
    }
    if (!traffic.saves_a_tensor) traffic.saved = depth(m, m->group->stages.items, false);
    return traffic;
}

/* Wider weights need more rows to pay for their packing, as long as enough tiles are left. */
static Node *rows_to_pay(const Model *m, Traffic traffic) {
    enum { MARGIN = 4 };
    Context *cx = m->cx;
    Node *even = index_div(cx, index_scale(cx, traffic.packed, MARGIN),
                           index_scale(cx, traffic.saved, m->costs->store_cost));
    return index_min(cx, even,
                     index_div(cx, points(m), ir_index(cx, (int64_t)MARGIN * FEWEST_TILES)));
}

static void weigh_products(const Model *m, Traffic traffic, Node *rows, GroupPlan *plan) {
    Context *cx = m->cx;
    Node *saved = traffic.saved;
    Node *has_rows = at_least(cx, points(m), ir_index(cx, FEWEST_TILES * m->costs->fewest_rows));
    Node *is_large =
        at_least(cx, index_mul(cx, saved, points(m)), ir_index(cx, m->costs->cached_elements));
    Node *pays = at_least(cx, index_scale(cx, index_mul(cx, saved, rows), m->costs->store_cost),
                          traffic.packed);
    plan->is_better = IR(cx, OP_AND, IR(cx, OP_AND, has_rows, is_large), pays);
    if (is_integer_constant(has_rows, 0))
        plan->reason = "so few rows would leave cores idle";
    else if (is_integer_constant(is_large, 0))
        plan->reason = "what they share fits in the cache anyway";
    else
        plan->reason = "packing the weights for each tile would cost more than it saves";
    /* A second copy of the code is too dear for the little that siblings gain. */
    if (!traffic.saves_a_tensor && plan->is_better->op != OP_CONSTANT) {
        plan->is_better = ir_number(cx, TYPE_BOOL, 0);
        plan->reason = "it pays only for narrow products, and their sizes are not fixed";
    }
}

static void plan_products(const Model *m, GroupPlan *plan, Nodes *before) {
    Context *cx = m->cx;
    const FusionCosts *costs = m->costs;
    for (size_t axis = 0; axis < m->group->rank; axis++) plan->steps[axis] = ir_index(cx, 1);
    size_t axis = reusing_axis(m);
    Node *rows = ir_index(cx, 1);
    /* Apart, its scores would grow with the square of the length. */
    bool is_needed = has_maximum_between_products(cx, m->group);
    Traffic traffic = is_needed ? (Traffic){0} : traffic_of(m);
    if (axis < m->group->rank) {
        int64_t multiple = costs->row_multiple;
        Node *strips = index_div(cx, points(m), ir_index(cx, AMPLE_TILES * multiple));
        if (!is_needed)
            strips = index_max(cx, strips,
                               index_div(cx, rows_to_pay(m, traffic), ir_index(cx, multiple)));
        strips = clamped(cx, strips, costs->fewest_rows / multiple, costs->most_rows / multiple);
        plan->steps[axis] = ir_name(cx, before, "rows", index_scale(cx, strips, multiple));
        rows = index_min(cx, plan->steps[axis], extent(m, axis));
    }
    if (is_needed)
        plan->is_better = ir_number(cx, TYPE_BOOL, 1);
    else
        weigh_products(m, traffic, rows, plan);
}

GroupPlan plan_group(Context *cx, const FusionCosts *costs, const Group *group,
                     const bool *is_local, Nodes *before) {
    Model m = {cx, costs, group, is_local};
    GroupPlan plan = {0};
    if (product_count(group))
        plan_products(&m, &plan, before);
    else
        plan_rows(&m, &plan, before);
    return plan;
}
