/* maps.c: a map as a nest of loops over its tiles. One with a matmul goes by subblocks,
 * each as large as DST allows beside the work that follows the matmul.
 *   before: (map (over i 0 64) (over j 0 128) (max (reduce add k (mul (at p i k) (at q k j))) 0.0))
 *   after:  (for n 0 2 (let d (panel ZERO ZERO ZERO ZERO))
 *             (for k .. (multiply d (tile p k) (tile q (add (mul 4 k) (mul 2 n))) 2 ..))
 *             (drain (set (tile r ..) (max (tile d 0) ZERO)) ...)) */
#include "backends/tensix/calls/select_compute.h"
#include "backends/tensix/compute/compute.h"

enum { MOST_UNIFORM_GUARDS = 3 }; /* each can double the code */

Node *step_counter(Context *cx, const char *name, int64_t count) {
    return count == 1 ? ir_index(cx, 0) : ir_index_variable(cx, name, ir_index(cx, count));
}

static int64_t count_of(const Node *counter) {
    return counter->op == OP_VAR ? range_end(counter)->value.i : 1;
}

Space space_of(Context *cx, Nodes indices, Layout layout, bool needs_spread) {
    Space space = {.indices = indices, .needs_spread = needs_spread};
    for (size_t axis = 0; axis < indices.count; axis++) {
        Node *index = indices.items[axis];
        int64_t count = extent_of(cx, range_end(index));
        const char *name = index->text;
        for (Direction side = 0; side < SIDES; side++) {
            if (layout.axes[side] != (int)axis) continue;
            space.lanes[side] = count > 1 ? index : NULL;
            count = tiles_along(count);
            name = side == DOWN ? "row" : "column";
        }
        nodes_push(cx, &space.counters, step_counter(cx, name, count));
    }
    return space;
}

Node *at_corner(Context *cx, const Space *space, Node *value) {
    Nodes corner = {0};
    for (size_t axis = 0; axis < space->indices.count; axis++) {
        const Node *index = space->indices.items[axis];
        bool is_lane = index == space->lanes[DOWN] || index == space->lanes[ACROSS];
        nodes_push(cx, &corner,
                   index_scale(cx, space->counters.items[axis], is_lane ? TILE_SIDE : 1));
    }
    return ir_substitute(cx, value, space->indices.items, corner.items, corner.count);
}

void add_nest(Context *cx, Nodes *out, Nodes counters, Nodes body) {
    for (size_t i = counters.count; i--;) {
        if (counters.items[i]->op != OP_VAR) continue;
        /* A counter may serve several nests, and a variable is defined once. */
        Node *counter = step_counter(cx, counters.items[i]->text, count_of(counters.items[i]));
        Node *block = ir_replace(cx, ir_block(cx, body), counters.items[i], counter);
        body = (Nodes){0};
        nodes_push(cx, &body, ir_for(cx, counter, operands_of(cx, block)));
    }
    nodes_append(cx, out, body.items, body.count);
}

Plan *plan_map(Compute *c, Nodes indices, Layout layout, bool needs_spread, Node *element) {
    Context *cx = c->cx;
    Plan *plan = arena_alloc(&cx->arena, sizeof *plan);
    *plan = (Plan){.c = c, .space = space_of(cx, indices, layout, needs_spread)};
    for (size_t axis = 0; axis < indices.count; axis++)
        if (extent_of(cx, range_end(indices.items[axis])) == 1)
            element = ir_replace(cx, element, indices.items[axis], ir_index(cx, 0));
    plan->tile = tile_for(plan, element);
    return plan;
}

/* The tiles that one section of DST makes. */
typedef struct {
    Plan *plan;
    const Held *target;
    Node *position;
    int64_t shape[SIDES];
    Node *counters[SIDES]; /* the plan's, of tiles */
    Node *steps[SIDES];    /* of subblocks */
} Subblock;

static Node *in_slot(const Subblock *part, int64_t slot, Node *value) {
    Context *cx = part->plan->c->cx;
    int64_t offsets[SIDES] = {slot / part->shape[ACROSS], slot % part->shape[ACROSS]};
    for (Direction side = 0; side < SIDES; side++) {
        if (part->shape[side] == 1) continue;
        Node *first = index_scale(cx, part->steps[side], part->shape[side]);
        value = ir_replace(cx, value, part->counters[side], index_offset(cx, first, offsets[side]));
    }
    return value;
}

static int64_t slots_of(const Subblock *part) { return part->shape[DOWN] * part->shape[ACROSS]; }

/* How far a tile moves in its block with each step of the counter, or 0 if that varies. */
static int64_t stride_of(Context *cx, const Node *tile, Node *counter) {
    const Node *stride = counter->op == OP_VAR ? index_stride(cx, tile->args[1], counter) : NULL;
    return stride && stride->op == OP_CONSTANT ? stride->value.i : 0;
}

static Node *multiply_panel(const Subblock *part, Nodes *out) {
    const Plan *plan = part->plan;
    Context *cx = plan->c->cx;
    Nodes starts = {0};
    for (int64_t slot = 0; slot < slots_of(part); slot++)
        nodes_push(cx, &starts, in_slot(part, slot, plan->start));
    Node *panel = ir_let(cx, out, "sums", ir_list(cx, OP_PANEL, starts));
    for (size_t i = 0; i < plan->products.count; i++) {
        const Product *product = &plan->products.items[i];
        int64_t stride = stride_of(cx, product->left, part->counters[DOWN]);
        Node *left = in_slot(part, 0, product->left);
        Node *right = in_slot(part, 0, product->right);
        Node *rows = ir_index(cx, part->shape[DOWN]);
        Node *apart = ir_index(cx, part->shape[DOWN] > 1 ? stride : 1);
        Nodes step = {0};
        nodes_push(cx, &step,
                   IR(cx, OP_MULTIPLY, panel, left, right, rows, apart,
                      ir_index(cx, product->is_transposed)));
        add_nest(cx, out, product->counters, step);
    }
    return panel;
}

static Nodes make_section(const Subblock *part, Node *tile) {
    const Plan *plan = part->plan;
    Context *cx = plan->c->cx;
    Nodes statements = {0};
    bool has_sum = plan->sum && ir_mentions(cx, tile, plan->sum);
    Node *panel = has_sum ? multiply_panel(part, &statements) : NULL;
    Nodes sets = {0};
    for (int64_t slot = 0; slot < slots_of(part); slot++) {
        Node *value = in_slot(part, slot, tile);
        if (panel)
            value = ir_replace(cx, value, plan->sum, IR(cx, OP_TILE_OF, panel, ir_index(cx, slot)));
        Node *const *blocks = part->target->blocks;
        for (size_t i = 0; i < (blocks[EXACTLY] == blocks[BY_MATRIX_UNIT] ? 1 : READINGS); i++) {
            Node *to = IR(cx, OP_TILE_OF, blocks[i], in_slot(part, slot, part->position));
            nodes_push(cx, &sets, IR(cx, OP_SET, to, value));
        }
    }
    nodes_push(cx, &statements, ir_list(cx, OP_DRAIN, sets));
    return statements;
}

static Node *take_side(Rewriter *r, Node *node) {
    const Guard *guard = r->state;
    if (node->op != OP_SELECT || node->args[0] != guard->tile) return NULL;
    return rewrite(r, node->args[guard->value ? 1 : 2]);
}

static Node *assuming(Context *cx, Node *tile, Guard guard) {
    return rewrite(&(Rewriter){.cx = cx, .before = take_side, .state = &guard}, tile);
}

static Nodes either(Context *cx, Node *condition, Nodes taken, Nodes other) {
    Nodes statements = {0};
    Node *first = ir_block(cx, taken);
    nodes_push(cx, &statements, IR(cx, OP_IF, condition, first, ir_block(cx, other)));
    return statements;
}

/* Leaves out the masks where all of them are decided. */
static Nodes skip_masks(const Subblock *part, Node *tile) {
    const Plan *plan = part->plan;
    Context *cx = plan->c->cx;
    Node *plain = tile;
    Node *when = ir_number(cx, TYPE_BOOL, 1);
    for (size_t i = 0; i < plan->guards.count; i++) {
        const Guard *guard = &plan->guards.items[i];
        Node *simpler = guard->is_uniform ? plain : assuming(cx, plain, *guard);
        if (simpler == plain) continue;
        plain = simpler;
        for (int64_t slot = 0; slot < slots_of(part); slot++)
            when = IR(cx, OP_AND, when, in_slot(part, slot, guard->when));
    }
    if (when->op == OP_CONSTANT) return make_section(part, when->value.i ? plain : tile);
    Nodes unmasked = make_section(part, plain);
    return either(cx, when, unmasked, make_section(part, tile));
}

static Nodes branch_on_guards(const Subblock *part, Node *tile, size_t first, int budget) {
    const Plan *plan = part->plan;
    Context *cx = plan->c->cx;
    for (size_t i = first; i < plan->guards.count && budget > 0 && slots_of(part) == 1; i++) {
        Guard guard = plan->guards.items[i];
        Node *taken = guard.is_uniform ? assuming(cx, tile, guard) : tile;
        if (taken == tile) continue;
        guard.value = !guard.value;
        Nodes one = branch_on_guards(part, taken, i + 1, budget - 1);
        Nodes other = branch_on_guards(part, assuming(cx, tile, guard), i + 1, budget - 1);
        return either(cx, guard.when, one, other);
    }
    return skip_masks(part, tile);
}

static bool takes_shape(Subblock *part, const int64_t shape[SIDES]) {
    const Plan *plan = part->plan;
    Context *cx = plan->c->cx;
    for (Direction side = 0; side < SIDES; side++) {
        Node *counter = part->counters[side];
        if (count_of(counter) % shape[side]) return false;
        part->shape[side] = shape[side];
        part->steps[side] = counter;
        if (shape[side] == 1) continue;
        part->steps[side] = step_counter(cx, counter->text, count_of(counter) / shape[side]);
        for (size_t i = 0; i < plan->products.count; i++) {
            const Product *product = &plan->products.items[i];
            int64_t stride = stride_of(cx, side == DOWN ? product->left : product->right, counter);
            if (stride < 1 || (side == ACROSS && stride > 1)) return false;
        }
    }
    return slots_of(part) == 1 || fits_in_dst(cx, plan->c->kernel->machine->release,
                                              &plan->c->blocks, make_section(part, plan->tile));
}

static void choose_shape(Subblock *part) {
    /* By tiles unpacked for each product. */
    static const int64_t shapes[][SIDES] = {{2, 2}, {1, 4}, {4, 1}, {1, 3},
                                            {3, 1}, {1, 2}, {2, 1}, {1, 1}};
    size_t i = part->plan->sum && !part->plan->c->is_rehearsal ? 0 : COUNT_OF(shapes) - 1;
    while (!takes_shape(part, shapes[i])) i++;
}

void store_plan(Plan *plan, const Held *target, Node *const *origin) {
    Context *cx = plan->c->cx;
    const Space *space = &plan->space;
    if (has_failed(cx)) return;
    Subblock part = {.plan = plan, .target = target};
    part.counters[DOWN] = part.counters[ACROSS] = ir_index(cx, 0);
    Node *steps[TL_MAX_RANK];
    Nodes loops = {0};
    for (size_t axis = 0; axis < target->rank; axis++) {
        const int *sides = target->layout.axes;
        Direction side = sides[DOWN] == (int)axis     ? DOWN
                         : sides[ACROSS] == (int)axis ? ACROSS
                                                      : OUTER;
        steps[axis] = space->counters.items[axis];
        if (side == OUTER)
            nodes_push(cx, &loops, steps[axis]);
        else
            part.counters[side] = steps[axis];
        if (!origin) continue;
        Node *unit = ir_index(cx, side == OUTER ? 1 : TILE_SIDE);
        steps[axis] = index_add(cx, steps[axis], index_div(cx, origin[axis], unit));
    }
    part.position = tile_position(cx, target, steps);
    choose_shape(&part);
    nodes_append(cx, &loops, part.steps, SIDES);
    add_nest(cx, plan->c->out, loops, branch_on_guards(&part, plan->tile, 0, MOST_UNIFORM_GUARDS));
}

Held *hold_map(Compute *c, const char *name, Nodes indices, Layout layout, Node *element) {
    Plan *plan = plan_map(c, indices, layout, true, element);
    Held held = describe_local(c, name, indices, layout, format_for(c, element));
    held.is_coarse |= is_coarse(c, element);
    held.sources = sources_of(c, element);
    held.integers = range_in_tiles(c, element);
    give_buffers(c, &held, 1);
    Held *target = reserve_held(c, &held);
    store_plan(plan, target, NULL);
    push_held(c, target);
    return await_held(c, &held);
}

Node *hoist(Compute *c, const char *name, Nodes indices, Node *const *lanes, Node *value) {
    Nodes used = used_among(c->cx, value, indices);
    if (used.count > TL_MAX_RANK) {
        diag_error(&c->cx->diagnostics, c->cx->here, "this needs a block of more than %d axes",
                   TL_MAX_RANK);
        used.count = 0;
    }
    Layout layout = lanes ? layout_with_lanes(used, lanes) : choose_layout(c, used, value);
    return name_held(c, hold_map(c, name, used, layout, value), element_of(value), used);
}
