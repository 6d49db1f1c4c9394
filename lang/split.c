/* split.c: `parallel for`, and sums across its iterations (split-K).
 *   before: parallel for n, k { y[n] += e }
 *   after:  parallel for part, n { for k in the part's run { parts[part, n] += e } }
 *           y[n] += sum(part) parts[part, n]
 * Sizes alone fix the parts, so the result does not depend on the number of threads. */
#include "lang/flow.h"
#include "lang/hints.h"

enum {
    MOST_PARTS = 16,
    MOST_PARTIAL_ELEMENTS = 1 << 22, /* in all the parts of one sum, unless there is only one */
    CHOSEN_SPLIT_STEP = 256,         /* for `by _`, whose choice must not move the parts */
};

/* A tensor that several iterations add to, and the box of it that they reach. */
typedef struct {
    Binding *binding;
    View box;
    Binding *parts;
} Sum;

typedef LIST(Sum) Sums;

/* Makes `binding` stand for part of a new tensor, which is returned. */
static Binding *redirect(Checker *c, Binding *binding, const char *name, Node *tensor, View view) {
    Binding *storage = new_binding(c, name, ROLE_VAR, data_value(to_variable(c, tensor, name)));
    binding->alias = (Place){storage, view, name};
    return storage;
}

/* A scalar is kept in a tensor of one element, so that one set of rules covers both. */
static void box_scalar(Checker *c, Binding *binding) {
    Context *cx = c->cx;
    Node *one = ir_index(cx, 1);
    View view = {0};
    LIST_PUSH(&cx->arena, &view, (Pick){.kind = PICK_ONE, .start = ir_index(cx, 0)});
    Node *type = type_tensor(cx, element_of(binding->value.node), &one, 1);
    redirect(c, binding, binding->name, IR(cx, OP_BROADCAST, type, binding->value.node), view)
        ->is_cell = true;
}

static void unbox_scalar(Checker *c, Binding *binding) {
    Node *value = read_place(c, binding->alias);
    binding->alias = (Place){0};
    set_binding(c, binding, data_value(to_variable(c, value, binding->name)));
}

static View reached_box(Checker *c, const Node *tensor, const Use *use) {
    Context *cx = c->cx;
    View box = {0};
    for (size_t axis = 0; axis < rank_of(tensor); axis++) {
        Node *size = size_of(tensor, axis);
        Node *first = ir_index(cx, 0);
        Node *end = size;
        if (use->first[axis]) first = index_min(cx, index_max(cx, use->first[axis], first), size);
        if (use->last[axis]) end = index_min(cx, index_offset(cx, use->last[axis], 1), size);
        Node *length = index_max(cx, index_sub(cx, end, first), ir_index(cx, 0));
        LIST_PUSH(&cx->arena, &box, pick_run(c, first, length));
    }
    return box;
}

static void begin_sum(Checker *c, Sum *sum, Node *part) {
    Context *cx = c->cx;
    const Node *tensor = sum->binding->value.node;
    Shape shape = {0};
    View view = {0};
    shape_add(c, &shape, range_end(part));
    LIST_PUSH(&cx->arena, &view, (Pick){.kind = PICK_ONE, .start = part});
    for (size_t axis = 0; axis < sum->box.count; axis++) {
        Pick run = sum->box.items[axis];
        shape_add(c, &shape, run.length);
        LIST_PUSH(&cx->arena, &view,
                  pick_run(c, index_scale(cx, run.start, -1), size_of(tensor, axis)));
    }
    Node *zeros = broadcast_shape(c, ir_number(cx, element_of(tensor), 0), shape, "the parts");
    sum->parts = redirect(c, sum->binding, FORMAT(c, "%s_parts", sum->binding->name), zeros, view);
}

static void end_sum(Checker *c, const Sum *sum) {
    Context *cx = c->cx;
    Value parts = sum->parts->value;
    Nodes indices = fresh_indices(c, shape_of(parts.node));
    Node *term = ir_cast(cx, common_element(c, parts, parts), ir_at(cx, parts.node, indices.items));
    Node *total = ir_reduce(cx, OP_ADD, indices.items, 1, term);
    sum->binding->alias = (Place){0};
    assign_place(c, (Place){sum->binding, sum->box, sum->binding->name}, OP_ADD,
                 data_value(ir_map(cx, indices.items + 1, indices.count - 1, total)), 0);
}

static bool is_left_to_compiler(const Ranges *ranges, size_t which) {
    const Node *range = ranges->syntax->args[ranges->end - ranges->indices.count + which];
    return leaves_step_open(range) && range_step(ranges->indices.items[which])->op != OP_CONSTANT;
}

/* Gives the index that counts the parts, and replaces one of the loop's by a part's run of it. */
static Node *divide_range(Checker *c, const Ranges *ranges, size_t which, Sums sums, Node **run) {
    Context *cx = c->cx;
    Node *index = ranges->indices.items[which];
    Node *one = ir_index(cx, 1);
    Node *most = ir_index(cx, MOST_PARTS);
    for (size_t i = 0; i < sums.count; i++) {
        Node *type = shape_type(c, TYPE_BOOL, view_shape(c, sums.items[i].box));
        Node *elements = index_max(cx, index_element_count(cx, type), one);
        most = index_min(cx, most, index_div(cx, ir_index(cx, MOST_PARTIAL_ELEMENTS), elements));
    }
    Node *step =
        is_left_to_compiler(ranges, which) ? ir_index(cx, CHOSEN_SPLIT_STEP) : range_step(index);
    Node *length = index_sub(cx, range_end(index), range_first(index));
    Node *trips = index_max(cx, index_ceil_div(cx, length, step), ir_index(cx, 0));
    Node *each = index_max(cx, index_ceil_div(cx, trips, index_max(cx, most, one)), one);
    each = ir_name(cx, c->statements, FORMAT(c, "%s_per_part", index->text), each);
    Node *count = index_max(cx, index_ceil_div(cx, trips, each), ir_index(cx, 0));
    Node *part = ir_index_variable(cx, "part", ir_name(cx, c->statements, "part_count", count));
    Node *width = index_mul(cx, each, step);
    Node *first = index_add(cx, range_first(index), index_mul(cx, part, width));
    Node *end = index_min(cx, range_end(index), index_add(cx, first, width));
    *run = ir_loop_variable(cx, index->text, first, end, step);
    find_binding(c, index->text)->value.node = *run;
    return part;
}

static void add_tier(Checker *c, Tiers *tiers, Op op, Node *index) {
    Tier tier = {.op = op};
    nodes_push(c->cx, &tier.indices, index);
    LIST_PUSH(&c->cx->arena, tiers, tier);
}

/* The first index whose values meet is divided into parts; any later such run inside each part. */
static void split_sums(Checker *c, const Ranges *ranges, Sums sums, uint64_t separating) {
    size_t which = 0;
    while (which + 1 < ranges->indices.count && (separating >> which & 1)) which++;
    Node *run = NULL;
    Node *part = divide_range(c, ranges, which, sums, &run);
    Tiers tiers = {0};
    add_tier(c, &tiers, OP_PARALLEL, part);
    add_tier(c, &tiers, OP_FOR, run);
    for (size_t i = 0; i < ranges->indices.count; i++) {
        if (i == which) continue;
        if (separating >> i & 1)
            nodes_push(c->cx, &tiers.items[0].indices, ranges->indices.items[i]);
        else
            add_tier(c, &tiers, OP_FOR, ranges->indices.items[i]);
    }
    for (size_t i = 0; i < sums.count; i++) {
        begin_sum(c, &sums.items[i], part);
        EXPLAIN(
            c->cx, c->place, "split-sum",
            "splits the sum into '%s' over '%s' into at most %d parts, which are added in order",
            sums.items[i].binding->name, run->text, MOST_PARTS);
    }
    size_t shared_below = c->shared_below;
    c->shared_below = c->ledger->binding_count;
    nodes_push(c->cx, c->statements, build_nest(c, ranges, tiers.items, tiers.count));
    c->shared_below = shared_below;
    for (size_t i = 0; i < sums.count; i++) end_sum(c, &sums.items[i]);
}

static void run_in_order(Checker *c, const Ranges *ranges, const Binding *cause) {
    Tiers tiers = {0};
    for (size_t i = 0; i < ranges->indices.count; i++)
        add_tier(c, &tiers, OP_FOR, ranges->indices.items[i]);
    nodes_push(c->cx, c->statements, build_nest(c, ranges, tiers.items, tiers.count));
    EXPLAIN(c->cx, c->place, "parallel-in-order",
            "runs the iterations in order, because they add to '%s' in a way that cannot be split",
            cause->name);
}

static void check_iterations(Checker *c, const Ranges *ranges) {
    Bindings assigned = assigned_within(c, ranges);
    Mark before = mark_journal(c);
    size_t failures = c->recovery->failures;
    size_t shared_below = c->shared_below;
    c->shared_below = before.serial;
    Node *loop = build_nest(c, ranges, &(Tier){OP_PARALLEL, ranges->indices}, 1);
    c->shared_below = shared_below;
    Sums sums = {0};
    uint64_t separating = UINT64_MAX;
    const Binding *unsplit = NULL;
    for (size_t i = 0; i < assigned.count && failures == c->recovery->failures; i++) {
        Binding *binding = assigned.items[i];
        Node *tensor = binding->value.node;
        size_t carry = 0;
        while (loop->args[carry]->op == OP_CARRY && loop->args[carry]->args[0] != tensor) carry++;
        if (loop->args[carry]->op != OP_CARRY) continue;
        if (!is_tensor(tensor))
            reject(c, "a parallel for cannot assign the string '%s'", binding->name);
        Use use = judge_use(c, loop, carry, binding);
        if (use.kind == USE_SUMS_AND_MORE ||
            (use.kind == USE_SUMS && rank_of(tensor) == TL_MAX_RANK))
            unsplit = binding;
        if (use.kind != USE_SUMS) continue;
        LIST_PUSH(&c->cx->arena, &sums, (Sum){binding, .box = reached_box(c, tensor, &use)});
        separating &= use.separating;
    }
    if (sums.count || unsplit) take_changes(c, before);
    if (unsplit)
        run_in_order(c, ranges, unsplit);
    else if (sums.count)
        split_sums(c, ranges, sums, separating);
    else
        nodes_push(c->cx, c->statements, loop);
}

void check_parallel(Checker *c, const Ranges *ranges) {
    Bindings assigned = assigned_within(c, ranges);
    Bindings scalars = {0};
    for (size_t i = 0; i < assigned.count; i++) {
        const Node *value = assigned.items[i]->value.node;
        if (is_tensor(value) || element_of(value) == TYPE_STRING) continue;
        box_scalar(c, assigned.items[i]);
        LIST_PUSH(&c->cx->arena, &scalars, assigned.items[i]);
    }
    check_iterations(c, ranges);
    for (size_t i = 0; i < scalars.count; i++) unbox_scalar(c, scalars.items[i]);
}
