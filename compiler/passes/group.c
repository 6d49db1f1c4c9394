/* group.c: put maps that share outer axes under one loop over tiles of those axes.
 *   before: (let top (map (over r 0 R) (reduce max (over c 0 C) (at x r c))))
 *           (let y (map (over r 0 R) (over c 0 C) (sub (at x r c) (at top r))))
 *   after:  (parallel (carry y y_start) (over m 0 R rows) (block
 *             (let top (map (over r 0 LENGTH) (reduce max (over c 0 C) (at x (add m r) c))))
 *             (let y_next (update y (origin m 0) (map ...))) (yield y_next)))
 * Where run-time sizes decide whether that is better, both forms stand in an `if`. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/choices.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/describe.h"
#include "compiler/passes/group_cost.h"
#include "compiler/passes/rules.h"
#include "compiler/passes/updates.h"

#include <math.h>

typedef struct {
    Context *cx;
    const FusionCosts *costs;
    bool with_products;
} Grouper;

/* The loop of one group, under construction. */
typedef struct {
    Context *cx;
    const Group *group;
    const bool *is_local;
    Node *starts[TL_MAX_RANK];
    Nodes tiles; /* for each stage so far, what to read in its place */
} Loop;

static Node *start_along(const Loop *loop, const Stage *stage, size_t own_axis) {
    for (size_t axis = 0; axis < loop->group->rank; axis++)
        if (stage->axis[axis] == own_axis) return loop->starts[axis];
    return NULL;
}

/* A tile has no axis for a loop that takes one index at a time, unless it would have none. */
static bool tile_lacks(const Loop *loop, const Stage *stage, const Node *start) {
    bool is_last = start == loop->starts[loop->group->rank - 1];
    return start && is_integer_constant(range_step(start), 1) &&
           !(is_last && rank_of(stage_map(stage)) == loop->group->rank);
}

static Node *read_tile(Rewriter *r, Node *at) {
    const Loop *loop = r->state;
    for (size_t i = 0; at->op == OP_AT && i < loop->tiles.count; i++) {
        const Stage *stage = &loop->group->stages.items[i];
        if (at->args[0] != stage_tensor(stage)) continue;
        Nodes subscripts = {0};
        for (size_t axis = 0; axis + 1 < at->count; axis++) {
            Node *start = loop->is_local[i] ? start_along(loop, stage, axis) : NULL;
            Node *subscript = at->args[axis + 1];
            if (!tile_lacks(loop, stage, start))
                nodes_push(r->cx, &subscripts,
                           start ? index_sub(r->cx, subscript, start) : subscript);
        }
        return ir_at(r->cx, loop->tiles.items[i], subscripts.items);
    }
    return at;
}

static Node *tile_of_stage(Loop *loop, const Stage *stage, bool is_local) {
    Context *cx = loop->cx;
    Nodes position = ir_indices(cx, stage_map(stage));
    Nodes within = {0};
    for (size_t axis = 0; axis < position.count; axis++) {
        Node *index = position.items[axis];
        Node *start = start_along(loop, stage, axis);
        if (start) {
            index = ir_index_variable(cx, index->text, ir_span_length(cx, start));
            position.items[axis] =
                is_integer_constant(range_step(start), 1) ? start : index_add(cx, start, index);
        }
        if (!is_local || !tile_lacks(loop, stage, start)) nodes_push(cx, &within, index);
    }
    Node *element = rewrite(&(Rewriter){.cx = cx, .after = read_tile, .state = loop},
                            ir_map_element(cx, stage_map(stage), position.items));
    return ir_map(cx, within.items, within.count, element);
}

/* Reading what is still to be updated from the carried tensor lets the update be in place. */
static Node *read_carried(Loop *loop, size_t reader, Node *map, Node *const *carried) {
    const Stage *stages = loop->group->stages.items;
    for (size_t i = reader; i < loop->group->stages.count; i++) {
        const Node *value = stages[i].let->args[1];
        if (value->op == OP_UPDATE) map = ir_replace(loop->cx, map, value->args[0], carried[i]);
    }
    return map;
}

static Node *first_value(Context *cx, const Stage *stage, Nodes *out) {
    const Node *value = stage->let->args[1];
    if (value->op == OP_UPDATE) return value->args[0];
    return ir_let(cx, out, stage_tensor(stage)->text, IR(cx, OP_EMPTY, value->type));
}

static Node *update_tile(Loop *loop, const Stage *stage, Node *map) {
    Context *cx = loop->cx;
    const Node *value = stage->let->args[1];
    Node *corner[TL_MAX_RANK];
    for (size_t axis = 0; axis < rank_of(map); axis++) {
        Node *start = start_along(loop, stage, axis);
        corner[axis] = value->op == OP_UPDATE ? value->args[1]->args[axis] : ir_index(cx, 0);
        if (start) corner[axis] = index_add(cx, corner[axis], start);
    }
    return IR(cx, OP_UPDATE, stage_tensor(stage), ir_origin(cx, corner, rank_of(map)), map);
}

static void add_loop(Context *cx, const Group *group, const bool *is_local, Node *const *steps,
                     Nodes *out) {
    Loop loop = {.cx = cx, .group = group, .is_local = is_local};
    Nodes operands = {0};
    Nodes carried = {0};
    for (size_t i = 0; i < group->stages.count; i++) {
        const Stage *stage = &group->stages.items[i];
        nodes_push(cx, &carried, stage_tensor(stage));
        if (!is_local[i])
            nodes_push(cx, &operands,
                       IR(cx, OP_CARRY, stage_tensor(stage), first_value(cx, stage, out)));
    }
    for (size_t axis = 0; axis < group->rank; axis++) {
        Node *end = range_end(stage_index(group->stages.items, axis));
        loop.starts[axis] = ir_loop_variable(cx, axis + 1 == group->rank ? "m" : "batch",
                                             ir_index(cx, 0), end, steps[axis]);
        nodes_push(cx, &operands, IR(cx, OP_OVER, loop.starts[axis]));
    }
    Nodes body = {0};
    Nodes next = {0};
    for (size_t i = 0; i < group->stages.count; i++) {
        const Stage *stage = &group->stages.items[i];
        cx->here = stage->let->loc;
        Node *value =
            read_carried(&loop, i, tile_of_stage(&loop, stage, is_local[i]), carried.items);
        if (!is_local[i]) value = update_tile(&loop, stage, value);
        nodes_push(cx, &loop.tiles, ir_let(cx, &body, stage_tensor(stage)->text, value));
        if (!is_local[i]) nodes_push(cx, &next, loop.tiles.items[i]);
    }
    nodes_push(cx, &body, ir_list(cx, OP_YIELD, next));
    nodes_push(cx, &operands, ir_block(cx, body));
    nodes_push(cx, out, ir_list(cx, OP_PARALLEL, operands));
}

static Node *group_block(Grouper *g, Node *block);

/* The stages under new names, each stored one as an update of the variable that it had. */
static Group as_side(Context *cx, const Group *group, const bool *is_local, Node **yield) {
    Group side = {.rank = group->rank};
    Rewriter renamer = {.cx = cx};
    Nodes next = {0};
    for (size_t i = 0; i < group->stages.count; i++) {
        const Node *let = group->stages.items[i].let;
        if (let->args[1]->op == OP_UPDATE)
            map_put(cx, &renamer.done, let->args[1]->args[0], let->args[0]);
    }
    for (size_t i = 0; i < group->stages.count; i++) {
        Stage stage = group->stages.items[i];
        Node *tensor = stage_tensor(&stage);
        const Node *old = stage.let->args[1];
        cx->here = stage.let->loc;
        Node *value = rewrite(&renamer, stage_map(&stage));
        Node *origin = old->op == OP_UPDATE ? rewrite(&renamer, old->args[1])
                                            : ir_origin(cx, NULL, rank_of(value));
        if (!is_local[i]) value = IR(cx, OP_UPDATE, tensor, origin, value);
        Node *fresh = ir_let_variable(cx, tensor->text, value);
        stage.let = IR(cx, OP_LET, fresh, value);
        map_put(cx, &renamer.done, tensor, fresh);
        LIST_PUSH(&cx->arena, &side.stages, stage);
        if (!is_local[i]) nodes_push(cx, &next, fresh);
    }
    *yield = ir_list(cx, OP_YIELD, next);
    return side;
}

/* The stages and then `last`, grouped as far as they can be without their products. */
static Node *apart(Grouper *g, const Group *group, Node *last) {
    Nodes statements = {0};
    for (size_t i = 0; i < group->stages.count; i++)
        nodes_push(g->cx, &statements, group->stages.items[i].let);
    nodes_push(g->cx, &statements, last);
    Node *block = ir_block(g->cx, statements);
    return product_count(group) ? group_block(&(Grouper){g->cx, g->costs, false}, block) : block;
}

static void add_both_forms(Grouper *g, const Group *group, const bool *is_local,
                           const GroupPlan *plan, Nodes *out) {
    Context *cx = g->cx;
    Nodes operands = {0};
    for (size_t i = 0; i < group->stages.count; i++) {
        const Stage *stage = &group->stages.items[i];
        if (!is_local[i])
            nodes_push(cx, &operands,
                       IR(cx, OP_CARRY, stage_tensor(stage), first_value(cx, stage, out)));
    }
    nodes_push(cx, &operands, plan->is_better);
    Node *yield = NULL;
    Group side = as_side(cx, group, is_local, &yield);
    Nodes fused = {0};
    add_loop(cx, &side, is_local, plan->steps, &fused);
    nodes_push(cx, &fused, yield);
    nodes_push(cx, &operands, ir_block(cx, fused));
    side = as_side(cx, group, is_local, &yield);
    nodes_push(cx, &operands, apart(g, &side, yield));
    nodes_push(cx, out, ir_list(cx, OP_IF, operands));
}

static void add_apart(Grouper *g, const Group *group, const bool *is_local, Nodes *out) {
    Nodes stored = {0};
    for (size_t i = 0; i < group->stages.count; i++)
        if (!is_local[i]) nodes_push(g->cx, &stored, stage_tensor(&group->stages.items[i]));
    const Node *block = apart(g, group, ir_list(g->cx, OP_YIELD, stored));
    nodes_append(g->cx, out, block->args, block->count - 1);
}

static void explain(Context *cx, const Group *group, const bool *is_local, const GroupPlan *plan) {
    Nodes all = {0};
    size_t local = 0;
    for (size_t i = 0; i < group->stages.count; i++) {
        nodes_push(cx, &all, group->stages.items[i].let);
        local += is_local[i];
    }
    const char *names = describe_lets(cx, all);
    if (is_integer_constant(plan->is_better, 0)) {
        EXPLAIN(cx, cx->here, "keep", "kept the stages of %s in separate loops: %s", names,
                plan->reason);
        return;
    }
    const char *rule = group->has_siblings ? RULE_GROUP_SIBLINGS : RULE_GROUP_ROWS;
    const char *gain = local ? "what passes between them is stored a tile at a time"
                             : "what they share is read from memory once";
    EXPLAIN(cx, cx->here, product_count(group) && local ? RULE_GROUP_PRODUCTS : rule,
            "fused the stages of %s into one loop over tiles, so %s%s", names, gain,
            plan->is_better->op == OP_CONSTANT
                ? ""
                : "; a call with few rows, or very wide ones, computes them apart");
}

typedef struct {
    Grouper *grouper;
    const Group *group;
    const bool *is_local;
    GroupPlan best;
    double least;
} Trial;

/* Gives whether the loop can run. An axis that is neither `row` nor `column` steps by 1. */
static bool try_steps(Trial *t, size_t row, int64_t rows, size_t column, int64_t columns) {
    Context *cx = t->grouper->cx;
    const FusionCosts *costs = t->grouper->costs;
    GroupPlan plan = {0};
    for (size_t axis = 0; axis < t->group->rank; axis++)
        plan.steps[axis] = ir_index(cx, axis == row ? rows : axis == column ? columns : 1);
    Nodes loop = {0};
    add_loop(cx, t->group, t->is_local, plan.steps, &loop);
    double time = costs->time_of(cx, costs->machine, loop);
    if (time < t->least) t->best = plan;
    if (time < t->least) t->least = time;
    return time < 2 * t->least;
}

static GroupPlan plan_by_trial(Grouper *g, const Group *group, const bool *is_local) {
    enum { LAST_AXES = 3, WIDE = 4 };
    Context *cx = g->cx;
    const FusionCosts *costs = g->costs;
    bool explains = cx->remarks.wanted;
    Loc here = cx->here;
    cx->remarks.wanted = false;
    Trial t = {g, group, is_local, .least = INFINITY};
    size_t rank = group->rank;
    for (size_t from_end = 1; from_end <= rank && from_end <= LAST_AXES; from_end++) {
        size_t axis = rank - from_end;
        Node *extent = range_end(stage_index(group->stages.items, axis));
        for (int64_t rows = costs->row_multiple; rows <= costs->most_rows; rows *= 2)
            if (!try_steps(&t, axis, rows, rank, 0) ||
                index_proves_le(cx, extent, ir_index(cx, rows)))
                break;
    }
    for (int64_t width = 1; rank > 1 && width <= WIDE; width *= WIDE)
        try_steps(&t, rank - 2, costs->row_multiple, rank - 1, width * costs->row_multiple);
    try_steps(&t, rank, 0, rank, 0);
    bool is_better = t.least < INFINITY;
    t.best.reason = is_better ? "together they would leave too many cores idle"
                              : "together they would not fit in a core";
    /* Apart, its scores would grow with the square of the length. */
    if (is_better && !has_maximum_between_products(cx, group)) {
        Nodes stages = {0};
        add_apart(g, group, is_local, &stages);
        is_better = t.least <= costs->time_of(cx, costs->machine, stages);
    }
    t.best.is_better = ir_number(cx, TYPE_BOOL, is_better);
    cx->remarks.wanted = explains;
    cx->here = here;
    return t.best;
}

/* Tuning may overrule the plan: whether to group at all, and the rows of a tile. */
static void tune_plan(Context *cx, const FusionCosts *costs, const Group *group, GroupPlan *plan) {
    enum { MOST_ROWS = 1024 };
    int64_t usual = plan->is_better->op == OP_CONSTANT ? plan->is_better->value.i : CHOICE_OPEN;
    if (!group->rank || !plan->steps[0]) return;
    int64_t together = ask_choice(cx, cx->here, "group", usual, between(0, 1));
    if (together != usual) {
        plan->is_better = ir_number(cx, TYPE_BOOL, (double)together);
        plan->reason = "tuning found them quicker so";
    }
    if (!together) return;
    size_t axis = group->rank - 1;
    while (axis && is_integer_constant(plan->steps[axis], 1)) axis--;
    if (is_integer_constant(plan->steps[axis], 1)) axis = group->rank - 1;
    int64_t unit = product_count(group) || costs->granule ? costs->row_multiple : 1;
    Node *extent = range_end(stage_index(group->stages.items, axis));
    usual = plan->steps[axis]->op == OP_CONSTANT ? plan->steps[axis]->value.i : CHOICE_OPEN;
    int64_t rows =
        ask_choice(cx, cx->here, "group-rows", usual, ladder_over(unit, MOST_ROWS, extent));
    if (rows != usual) plan->steps[axis] = ir_index(cx, rows);
}

static void add_group(Grouper *g, Groups groups, size_t position, Nodes *out) {
    Context *cx = g->cx;
    const Group *group = &groups.items[position];
    bool *is_local = arena_array(&cx->arena, group->stages.count, sizeof *is_local);
    for (size_t i = 0; i < group->stages.count; i++) {
        const Stage *stage = &group->stages.items[i];
        is_local[i] = stage->let->args[1]->op == OP_MAP &&
                      !groups_mention(cx, groups, position + 1, stage_tensor(stage));
        cx->here = stage->let->loc;
    }
    Nodes before = {0};
    GroupPlan plan = g->costs->time_of ? plan_by_trial(g, group, is_local)
                                       : plan_group(cx, g->costs, group, is_local, &before);
    tune_plan(cx, g->costs, group, &plan);
    explain(cx, group, is_local, &plan);
    if (is_integer_constant(plan.is_better, 0)) {
        add_apart(g, group, is_local, out);
        return;
    }
    nodes_append(cx, out, before.items, before.count);
    if (plan.is_better->op == OP_CONSTANT)
        add_loop(cx, group, is_local, plan.steps, out);
    else
        add_both_forms(g, group, is_local, &plan, out);
}

static Node *group_operand(void *grouper, Node *block) { return group_block(grouper, block); }

static Node *group_inside(Grouper *g, Node *statement) {
    /* One iteration of a loop without spans is not a tile yet. */
    if (statement->op == OP_KERNEL_CALL ||
        (statement->op == OP_PARALLEL && has_spans(g->cx, statement)))
        return statement;
    return map_blocks(g->cx, write_over_replaced(g->cx, statement), group_operand, g);
}

static Node *group_block(Grouper *g, Node *block) {
    Groups groups = find_groups(g->cx, block, g->with_products);
    Nodes out = {0};
    for (size_t i = 0; i < groups.count; i++) {
        const Group *group = &groups.items[i];
        if (group->stages.count > 1)
            add_group(g, groups, i, &out);
        else
            nodes_push(g->cx, &out,
                       group->statement ? group_inside(g, group->statement)
                                        : group->stages.items[0].let);
    }
    return ir_block(g->cx, out);
}

Node *group(Context *cx, Node *function, const FusionCosts *costs) {
    return group_inside(&(Grouper){cx, costs, true}, function);
}
