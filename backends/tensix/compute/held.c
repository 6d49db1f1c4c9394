/* held.c: tensors in buffers, and constant tiles. */
#include "backends/tensix/compute/compute.h"

#include <inttypes.h>
#include <math.h>

enum { LARGEST_EXTENT = 1 << 20 };

int64_t extent_of(Context *cx, Node *size) {
    double most = range_of(cx, size).high;
    if (most <= LARGEST_EXTENT) return most < 1 ? 1 : (int64_t)most;
    if (!has_failed(cx))
        diag_error(&cx->diagnostics, cx->here,
                   "compute works on blocks in L1, but this size can be too large for one");
    return 1;
}

int64_t steps_along(const Held *held, size_t axis) {
    bool is_tiled = held->layout.axes[DOWN] == (int)axis || held->layout.axes[ACROSS] == (int)axis;
    return is_tiled ? tiles_along(held->sizes[axis]) : held->sizes[axis];
}

int64_t tiles_held(const Held *held) {
    int64_t tiles = 1;
    for (size_t axis = 0; axis < held->rank && tiles <= INT32_MAX; axis++)
        tiles *= steps_along(held, axis);
    return tiles;
}

Node *tile_position(Context *cx, const Held *held, Node *const *steps) {
    const int *sides = held->layout.axes;
    Node *position = ir_index(cx, 0);
    for (size_t i = 0; i < held->rank + SIDES; i++) {
        int axis = i < held->rank ? (int)i : sides[i - held->rank];
        if (axis == NO_AXIS || (i < held->rank && (axis == sides[DOWN] || axis == sides[ACROSS])))
            continue;
        position = index_scale(cx, position, steps_along(held, (size_t)axis));
        position = index_add(cx, position, steps[axis]);
    }
    return position;
}

Element format_for(Compute *c, Node *value) {
    if (element_is_integer(element_of(value)))
        return magnitude_of(c, value) <= LARGEST_BF16_INTEGER ? TYPE_BF16 : TYPE_F32;
    value = without_widening(value);
    Element element = element_of(value);
    if (element_is_block_float(element)) return value->op == OP_CAST ? element : TYPE_BF16;
    if (element == TYPE_BF16 || element == TYPE_BOOL) return TYPE_BF16;
    if (value->op == OP_SELECT && value->args[2]->op == OP_CONSTANT && value->args[2]->value.f == 0)
        return format_for(c, value->args[1]);
    return TYPE_F32;
}

static Demand *next_demand(Compute *c) {
    Arena *arena = &c->cx->arena;
    if (c->is_rehearsal) LIST_PUSH(arena, &c->demands, arena_alloc(arena, sizeof(Demand)));
    if (c->demands_met == c->demands.count) internal_error("compute differs from its rehearsal");
    return c->demands.items[c->demands_met++];
}

static bool is_wide(Element format) { return tile_bytes(format) == tile_bytes(TYPE_F32); }

Held describe_local(Compute *c, const char *name, Nodes indices, Layout layout, Element format) {
    Held held = {.name = name,
                 .rank = indices.count,
                 .layout = layout,
                 .element = format,
                 .is_spread = true,
                 .is_coarse = !is_wide(format),
                 .integers = {-INFINITY, INFINITY},
                 .demand = next_demand(c)};
    for (size_t axis = 0; axis < indices.count; axis++)
        held.sizes[axis] = extent_of(c->cx, range_end(indices.items[axis]));
    return held;
}

static bool needs_twin(const Compute *c, const Held *held) {
    return !c->is_rehearsal && is_wide(held->element) && held->demand->is_read[EXACTLY] &&
           held->demand->is_read[BY_MATRIX_UNIT];
}

static Node *add_local(Compute *c, const Held *held, Reading reading, int64_t depth) {
    Context *cx = c->cx;
    int64_t tiles = tiles_held(held);
    if (!is_within_l1(c->kernel, held->name, held->element, tiles, depth)) tiles = 1;
    Node *buffer = IR_INTEGER(cx, OP_BUFFER, depth, block_type(cx, held->element, tiles));
    Node *variable = ir_let(cx, &c->locals, held->name, buffer);
    map_add(cx, &c->readings, variable, is_wide(held->element) ? reading : EXACTLY);
    return variable;
}

void give_buffers(Compute *c, Held *held, int64_t depth) {
    Reading first = held->demand->is_read[EXACTLY] ? EXACTLY : BY_MATRIX_UNIT;
    held->buffers[EXACTLY] = held->buffers[BY_MATRIX_UNIT] = add_local(c, held, first, depth);
    if (needs_twin(c, held))
        held->buffers[BY_MATRIX_UNIT] = add_local(c, held, BY_MATRIX_UNIT, depth);
}

Held describe_queue(Compute *c, Node *queue) {
    Context *cx = c->cx;
    Element element = element_of(queue);
    Held held = {.name = queue->text,
                 .rank = rank_of(queue),
                 .layout = queue_layout(rank_of(queue)),
                 .element = element,
                 .is_coarse = !is_wide(element) || element == TYPE_F16,
                 .is_rounded = element == TYPE_I32,
                 .integers = {-INFINITY, INFINITY},
                 .sources = source_of_block(element),
                 .demand = map_get(&c->queue_demands, queue)};
    if (!held.demand) held.demand = arena_alloc(&cx->arena, sizeof *held.demand);
    map_put(cx, &c->queue_demands, queue, held.demand);
    for (size_t axis = 0; axis < held.rank; axis++)
        held.sizes[axis] = size_of(queue, axis)->value.i;
    held.buffers[EXACTLY] = held.buffers[BY_MATRIX_UNIT] = map_get(&c->kernel->queues, queue);
    return held;
}

static Held *take_blocks(Compute *c, const Held *held, Op how) {
    Context *cx = c->cx;
    Held *taken = arena_alloc(&cx->arena, sizeof *taken);
    *taken = *held;
    for (Reading reading = 0; reading < READINGS; reading++) {
        if (reading && held->buffers[reading] == held->buffers[EXACTLY]) {
            taken->blocks[reading] = taken->blocks[EXACTLY];
            continue;
        }
        Node *holder = IR(cx, how, held->buffers[reading]);
        taken->blocks[reading] = ir_let(cx, c->out, held->name, holder);
        map_put(cx, &c->blocks, taken->blocks[reading], holder);
    }
    taken->own_block = taken->blocks[EXACTLY];
    return taken;
}

Held *reserve_held(Compute *c, const Held *held) { return take_blocks(c, held, OP_RESERVE_BLOCK); }
Held *await_held(Compute *c, const Held *held) { return take_blocks(c, held, OP_WAIT); }

void push_held(Compute *c, const Held *held) {
    nodes_push(c->cx, c->out, IR(c->cx, OP_PUSH, held->blocks[EXACTLY]));
    if (held->blocks[BY_MATRIX_UNIT] != held->blocks[EXACTLY])
        nodes_push(c->cx, c->out, IR(c->cx, OP_PUSH, held->blocks[BY_MATRIX_UNIT]));
}

/* Gives the block of a copy in f32, for reading in that way. */
static Node *copy_input(Compute *c, const Held *input, Reading reading) {
    Context *cx = c->cx;
    Held copy = *input;
    copy.name = arena_format(&cx->arena, "%s_copy", input->name);
    copy.element = TYPE_F32;
    copy.buffers[EXACTLY] = copy.buffers[BY_MATRIX_UNIT] = add_local(c, &copy, reading, 1);
    Held *target = reserve_held(c, &copy);
    Node *position = step_counter(cx, "tile", tiles_held(input));
    Node *from = ir_cast(cx, TYPE_F32, IR(cx, OP_TILE_OF, input->own_block, position));
    Nodes body = {0};
    nodes_push(cx, &body, IR(cx, OP_SET, IR(cx, OP_TILE_OF, target->own_block, position), from));
    add_nest(cx, c->out, (Nodes){&position, 1, 1}, body);
    push_held(c, target);
    return await_held(c, &copy)->own_block;
}

Held *await_input(Compute *c, const Held *held) {
    Held *input = await_held(c, held);
    for (Reading reading = 0; reading < READINGS && !c->is_rehearsal; reading++)
        if (held->is_rounded ? held->demand->is_read[reading]
                             : reading == BY_MATRIX_UNIT && needs_twin(c, held))
            input->blocks[reading] = copy_input(c, input, reading);
    if (held->demand->could_be_overtaken) {
        Held first_tile = *input;
        first_tile.rank = 0;
        copy_input(c, &first_tile, EXACTLY);
    }
    return input;
}

Node *read_held(Compute *c, const Held *held, Reading reading, Node *position) {
    held->demand->is_read[reading] = true;
    return IR(c->cx, OP_TILE_OF, held->blocks[reading], position);
}

Node *name_held(Compute *c, Held *held, Element element, Nodes indices) {
    Context *cx = c->cx;
    Node *sizes[TL_MAX_RANK];
    for (size_t axis = 0; axis < held->rank; axis++) sizes[axis] = ir_index(cx, held->sizes[axis]);
    Node *type =
        held->rank ? type_tensor(cx, element, sizes, held->rank) : type_scalar(cx, element);
    Node *variable = ir_data_variable(cx, held->name, type);
    map_put(cx, &c->held, variable, held);
    return held->rank ? ir_at(cx, variable, indices.items) : variable;
}

/* Compute cannot tell one element of a tile from another, so a mover numbers one row for it. */
static Held *order_numbers(Compute *c) {
    Context *cx = c->cx;
    Nodes *statements = &c->kernel->constants;
    Node *lane = ir_index_variable(cx, "j", ir_index(cx, TILE_SIDE));
    Node *map = ir_map(cx, &lane, 1, ir_cast(cx, TYPE_BF16, lane));
    Node *queue = ir_variable(cx, "numbers", map->type);
    declare_queue(c->kernel, queue, 1);
    Node *block = ir_let(cx, statements, "numbers", IR(cx, OP_RESERVE_BLOCK, queue));
    nodes_push(cx, statements, IR(cx, OP_FILL, block, map));
    nodes_push(cx, statements, IR(cx, OP_PUSH, block));
    Held held = describe_queue(c, queue);
    held.sources = 0;
    return await_held(c, &held);
}

Node *lane_number(Compute *c, Direction side) {
    Context *cx = c->cx;
    if (c->lanes.count == 0) {
        Nodes *out = c->out;
        c->out = &c->opening;
        Held *numbers = order_numbers(c);
        c->out = out;
        c->lanes = ir_indices_for(cx, block_type(cx, TYPE_F32, 1));
        for (Direction i = 0; i < SIDES; i++)
            c->lane_numbers[i] =
                name_held(c, numbers, TYPE_BF16, (Nodes){&c->lanes.items[i], 1, 0});
    }
    return ir_cast(cx, TYPE_F32, c->lane_numbers[side]);
}

Node *constant_tile(Compute *c, const char *name, Node *element, Reading reading) {
    Held *held = map_get(&c->constants, element);
    if (!held) {
        Nodes *out = c->out;
        c->out = &c->opening;
        held = element->op == OP_CONSTANT
                   ? hold_map(c, name, (Nodes){0}, queue_layout(0), element)
                   : hold_map(c, name, c->lanes, queue_layout(SIDES), element);
        c->out = out;
        map_put(c->cx, &c->constants, element, held);
    }
    return read_held(c, held, reading, ir_index(c->cx, 0));
}
