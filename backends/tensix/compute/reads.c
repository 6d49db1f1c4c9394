/* reads.c: an element of a held tensor, as a tile. The unpacker transposes, and spreads a
 * first row or column. Any other movement within tiles is a product with a matrix that selects. */
#include "backends/tensix/compute/compute.h"

#include <math.h>

typedef struct {
    const Held *held;
    Node *position;
    bool is_transposed;
    bool spreads[SIDES]; /* the first row over all rows; the first column */
    int stray_axis;      /* one whose subscript does not follow the tiles, or NO_AXIS */
    bool is_tangled;     /* and no one matrix can select it */
} Access;

Held *held_by(const Compute *c, const Node *read) {
    return map_get(&c->held, read->op == OP_AT ? read->args[0] : read);
}

enum { BOTH_SIDES = 1U << DOWN | 1U << ACROSS };

/* A bit for each side whose index the subscript uses. */
static unsigned sides_used(Context *cx, const Space *space, Node *subscript) {
    unsigned used = 0;
    for (Direction side = 0; side < SIDES; side++)
        if (space->lanes[side] && ir_mentions(cx, subscript, space->lanes[side]))
            used |= 1U << side;
    return used;
}

static bool follows_tiles(Compute *c, const Space *space, Node *subscript, unsigned used) {
    Context *cx = c->cx;
    if (is_data(c, subscript)) return false;
    if (used) {
        const Node *stride = index_stride(cx, subscript, space->lanes[used >> 1]);
        if (!stride || !is_integer_constant(stride, 1)) return false;
    }
    return index_is_multiple(cx, at_corner(cx, space, subscript), TILE_SIDE);
}

/* A read under a condition may be out of range where its value is not wanted. */
static Node *clamped(Context *cx, Node *step, int64_t count) {
    if (count == 1) return ir_index(cx, 0);
    Range range = range_of(cx, step);
    if (range.low < 0) step = index_max(cx, step, ir_index(cx, 0));
    return range.high >= (double)count ? index_min(cx, step, ir_index(cx, count - 1)) : step;
}

static Access analyse(Compute *c, const Space *space, Node *read) {
    Context *cx = c->cx;
    const Held *held = held_by(c, read);
    Access access = {.held = held, .stray_axis = NO_AXIS};
    Node *steps[TL_MAX_RANK];
    unsigned used[SIDES] = {0};
    for (size_t axis = 0; axis < held->rank; axis++) {
        Node *subscript = held->sizes[axis] == 1 ? ir_index(cx, 0) : read->args[axis + 1];
        const int *sides = held->layout.axes;
        Direction side = sides[DOWN] == (int)axis     ? DOWN
                         : sides[ACROSS] == (int)axis ? ACROSS
                                                      : OUTER;
        unsigned own = sides_used(cx, space, subscript);
        bool is_tangled =
            side == OUTER ? own || is_data(c, subscript) : own == BOTH_SIDES || own & used[!side];
        if (is_tangled) return (Access){held, .stray_axis = (int)axis, .is_tangled = true};
        if (side != OUTER) used[side] = own;
        if (side != OUTER && !follows_tiles(c, space, subscript, own))
            access.stray_axis = (int)axis;
        if (access.stray_axis != NO_AXIS) continue;
        Node *unit = ir_index(cx, side == OUTER ? 1 : TILE_SIDE);
        Node *step = index_div(cx, at_corner(cx, space, subscript), unit);
        steps[axis] = clamped(cx, step, steps_along(held, axis));
    }
    if (access.stray_axis != NO_AXIS) return access;
    access.position = tile_position(cx, held, steps);
    access.is_transposed = used[DOWN] >> ACROSS & 1 || used[ACROSS] >> DOWN & 1;
    for (Direction side = 0; side < SIDES; side++) {
        bool is_spread = held->layout.axes[side] == NO_AXIS && held->is_spread;
        bool matters = space->needs_spread || space->lanes[side ^ access.is_transposed];
        access.spreads[side] = !used[side] && !is_spread && matters;
    }
    return access;
}

static Node *with_subscript(Context *cx, Node *read, int axis, Node *subscript) {
    Nodes operands = operands_of(cx, read);
    operands.items[axis + 1] = subscript;
    return ir_remake(cx, read, operands.items, operands.count);
}

static Node *number(Context *cx, double value) { return ir_number(cx, TYPE_F32, value); }

Node *rounded_to_bf16(Context *cx, Node *value) {
    return ir_cast(cx, TYPE_F32, ir_cast(cx, TYPE_BF16, value));
}

enum { PIECES = 3 };

/* Three values that sum to a finite one, and that the matrix unit takes without loss. */
static Nodes pieces_of(Context *cx, Node *value) {
    Nodes pieces = {0};
    Node *bounded = IR(cx, OP_MIN, value, number(cx, LARGEST_BF16));
    nodes_push(cx, &pieces,
               rounded_to_bf16(cx, IR(cx, OP_MAX, bounded, number(cx, -LARGEST_BF16))));
    Node *rest = IR(cx, OP_SUB, value, pieces.items[0]);
    nodes_push(cx, &pieces, rounded_to_bf16(cx, rest));
    nodes_push(cx, &pieces, IR(cx, OP_SUB, rest, pieces.items[1]));
    return pieces;
}

static Node *is_finite(Context *cx, Node *value) {
    return IR(cx, OP_LT, IR(cx, OP_ABS, value), number(cx, INFINITY));
}

/* Infinity times 0 is not 0, so these travel apart: 1 is inf, 2 is NaN and 3 is -inf. */
static Node *special_code(Context *cx, Node *value) {
    Node *is_nan = ir_cast(cx, TYPE_F32, IR(cx, OP_NE, value, value));
    Node *is_highest = ir_cast(cx, TYPE_F32, IR(cx, OP_EQ, value, number(cx, INFINITY)));
    Node *is_lowest = ir_cast(cx, TYPE_F32, IR(cx, OP_EQ, value, number(cx, -INFINITY)));
    Node *code = IR(cx, OP_ADD, is_highest, IR(cx, OP_MUL, is_nan, number(cx, 2)));
    return rounded_to_bf16(cx, IR(cx, OP_ADD, code, IR(cx, OP_MUL, is_lowest, number(cx, 3))));
}

static Node *by_selection(Plan *plan, Node *read, int axis) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    const Held *held = held_by(c, read);
    int64_t size = held->sizes[axis];
    Node *k = piece_index(c, tiles_along(size) * TILE_SIDE);
    Node *is_chosen = ir_cast(cx, TYPE_F32, IR(cx, OP_EQ, k, read->args[axis + 1]));
    Node *source = ir_cast(cx, TYPE_F32, with_subscript(cx, read, axis, k));
    Node *is_inside = IR(cx, OP_LT, k, ir_index(cx, size));
    bool is_float = element_is_float(element_of(read));
    Node *finite =
        is_float ? IR(cx, OP_SELECT, is_finite(cx, source), source, number(cx, 0)) : source;
    finite = IR(cx, OP_SELECT, is_inside, finite, number(cx, 0));

    Nodes pieces = {0};
    if (tile_bytes(held->element) < tile_bytes(TYPE_F32))
        nodes_push(cx, &pieces, rounded_to_bf16(cx, finite));
    else
        pieces = pieces_of(cx, finite);
    Node *sum = NULL;
    for (size_t i = 0; i < pieces.count; i++) {
        Node *part = ir_reduce(cx, OP_ADD, &k, 1, IR(cx, OP_MUL, pieces.items[i], is_chosen));
        sum = sum ? IR(cx, OP_ADD, sum, part) : part;
    }
    c->kernel->needs_full_fidelity = true;
    if (!is_float) return sum;
    Node *code = IR(cx, OP_SELECT, is_inside, special_code(cx, source), number(cx, 0));
    code = ir_reduce(cx, OP_ADD, &k, 1, IR(cx, OP_MUL, code, is_chosen));
    Node *special = IR(cx, OP_MUL, IR(cx, OP_SUB, number(cx, 2), code), number(cx, INFINITY));
    return IR(cx, OP_SELECT, IR(cx, OP_EQ, code, number(cx, 0)), sum, special);
}

/* Tries each value of a subscript, or of the row's index if the subscript uses both sides. */
static Node *one_by_one(Plan *plan, Node *read, int axis) {
    Context *cx = plan->c->cx;
    const Held *held = held_by(plan->c, read);
    Node *varying = read->args[axis + 1];
    bool by_row = plan->space.lanes[DOWN] && sides_used(cx, &plan->space, varying) == BOTH_SIDES &&
                  steps_along(held, (size_t)axis) < held->sizes[axis];
    if (by_row) varying = plan->space.lanes[DOWN];
    Node *k =
        ir_index_variable(cx, "k", by_row ? range_end(varying) : ir_index(cx, held->sizes[axis]));
    Node *fixed = by_row ? ir_replace(cx, read, varying, k) : with_subscript(cx, read, axis, k);
    Node *term =
        IR(cx, OP_SELECT, IR(cx, OP_EQ, k, varying), ir_cast(cx, TYPE_F32, fixed), number(cx, 0));
    return reduce_serially(plan->c, plan->space.indices, plan->space.lanes,
                           ir_reduce(cx, OP_ADD, &k, 1, term));
}

/* Holds a tensor again, as three that sum to it and that the matrix unit takes without loss. */
static Held **hold_pieces(Compute *c, Node *tensor) {
    Context *cx = c->cx;
    Held whole = *held_by(c, tensor);
    bool is_spread = whole.is_spread;
    whole.is_spread = true; /* the pieces are copied as they lie, and are spread only if it is */
    Nodes indices = ir_indices_for(cx, tensor);
    Node *value = ir_cast(cx, TYPE_F32, name_held(c, &whole, element_of(tensor), indices));
    Nodes pieces = pieces_of(cx, value);
    Node *finite = is_finite(cx, value);
    /* The matrix unit makes a NaN an infinity of its sign, so the opposite one goes with it. */
    Node *opposite =
        IR(cx, OP_SELECT, IR(cx, OP_NE, value, value), IR(cx, OP_NEG, value), number(cx, 0));
    Held **awaited = arena_array(&cx->arena, PIECES, sizeof *awaited);
    for (size_t i = 0; i < PIECES; i++) {
        Node *otherwise = i == 0 ? value : i == 1 ? opposite : number(cx, 0);
        Node *piece = IR(cx, OP_SELECT, finite, pieces.items[i], otherwise);
        Plan *copy = plan_map(c, indices, whole.layout, false, piece);
        Held held = describe_local(c, "piece", indices, whole.layout, TYPE_F32);
        held.is_coarse = true;
        held.is_spread = is_spread;
        give_buffers(c, &held, 1);
        Held *target = reserve_held(c, &held);
        store_plan(copy, target, NULL);
        push_held(c, target);
        awaited[i] = await_held(c, &held);
    }
    return awaited;
}

/* Where only copies bypass the matrix unit, an f32 is moved in pieces. */
static Node *in_pieces(Plan *plan, Node *read) {
    Compute *c = plan->c;
    Node *tensor = read->op == OP_AT ? read->args[0] : read;
    Held **pieces = map_get(&plan->pieces, tensor);
    if (!pieces) {
        pieces = hold_pieces(c, tensor);
        map_put(c->cx, &plan->pieces, tensor, pieces);
    }
    Nodes subscripts = {read->args + 1, pieces[0]->rank, 0};
    Node *sum = NULL;
    for (size_t i = 0; i < PIECES; i++) {
        Node *moved = read_tile_for(plan, name_held(c, pieces[i], TYPE_F32, subscripts));
        sum = sum ? IR(c->cx, OP_ADD, sum, moved) : moved;
    }
    return sum;
}

Node *read_tile_for(Plan *plan, Node *read) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    Access access = analyse(c, &plan->space, read);
    int axis = access.stray_axis;
    if (axis != NO_AXIS)
        return tile_for(plan, (access.is_tangled ? one_by_one : by_selection)(plan, read, axis));
    bool spreads = access.spreads[DOWN] || access.spreads[ACROSS];
    if (spreads && access.is_transposed) {
        Node *const lanes[SIDES] = {plan->space.lanes[ACROSS], plan->space.lanes[DOWN]};
        return tile_for(plan, hoist(c, "spread", plan->space.indices, lanes, read));
    }
    bool is_cut =
        (spreads || access.is_transposed) && c->kernel->machine->release->id == RELEASE_0_59;
    if (is_cut && !access.held->is_coarse) return in_pieces(plan, read);

    Node *tile = read_held(c, access.held, is_cut ? BY_MATRIX_UNIT : EXACTLY, access.position);
    if (access.is_transposed) tile = IR(cx, OP_TRANSPOSE, tile);
    if (access.spreads[ACROSS]) tile = IR(cx, OP_SPREAD_COLUMN, tile, ir_index(cx, 0));
    if (access.spreads[DOWN]) tile = IR(cx, OP_SPREAD_ROW, tile, ir_index(cx, 0));
    return tile;
}

Node *matrix_operand(Compute *c, const Space *space, Node *value, bool *transposed) {
    value = without_widening(value);
    if (!held_by(c, value)) return NULL;
    Access access = analyse(c, space, value);
    if (access.stray_axis != NO_AXIS || access.spreads[DOWN] || access.spreads[ACROSS] ||
        (access.is_transposed && !transposed))
        return NULL;
    if (transposed) *transposed = access.is_transposed;
    return read_held(c, access.held, BY_MATRIX_UNIT, access.position);
}

bool is_zero_past(Compute *c, Node *value, Node *index) {
    Context *cx = c->cx;
    value = without_widening(value);
    const Held *held = held_by(c, value);
    for (size_t axis = 0; held && held->is_zero_padded && axis < held->rank; axis++)
        if (is_integer_constant(
                ir_replace(cx, index_simplify(cx, value->args[axis + 1]), index, range_end(index)),
                held->sizes[axis]) &&
            ir_mentions(cx, value->args[axis + 1], index))
            return true;
    return false;
}
