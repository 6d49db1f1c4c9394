/* tiles.c: an expression for one element, as the same expression on whole tiles. */
#include "backends/tensix/compute/compute.h"

enum { LARGEST_COARSE_INTEGER = 1024 };

static Element tile_element(const Node *value) {
    return element_of(value) == TYPE_BOOL ? TYPE_BOOL : TYPE_F32;
}

Node *float_tile(Context *cx, double number) {
    return IR(cx, OP_FULL, ir_number(cx, TYPE_F32, number));
}

Node *full_tile(Context *cx, Node *scalar) {
    return IR(cx, OP_FULL, ir_cast(cx, tile_element(scalar), scalar));
}

bool is_coarse(Compute *c, Node *value) {
    value = without_widening(value);
    const Held *held = held_by(c, value);
    if (held) return held->is_coarse;
    if (element_is_integer(element_of(value)))
        return magnitude_of(c, value) <= LARGEST_COARSE_INTEGER;
    switch (value->op) {
    case OP_CONSTANT:
        return element_of(value) != TYPE_F32 ||
               ir_cast(c->cx, TYPE_F32, ir_cast(c->cx, TYPE_BF16, value)) == value;
    case OP_NEG:
    case OP_ABS: return is_coarse(c, value->args[0]);
    case OP_SELECT:
    case OP_BRANCH:
        return value->weight < 64 && is_coarse(c, value->args[1]) && is_coarse(c, value->args[2]);
    case OP_REDUCE:
        return (value->value.i == OP_MAX || value->value.i == OP_MIN) &&
               is_coarse(c, ir_last(value));
    default: return element_of(value) == TYPE_BF16 || element_of(value) == TYPE_BOOL;
    }
}

/* Whether the scalar unit has it at hand, or works it out with integers. */
static bool is_scalar(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    if (value->op == OP_CONSTANT) return true;
    for (Direction side = 0; side < SIDES; side++)
        if (plan->space.lanes[side] && ir_mentions(cx, value, plan->space.lanes[side]))
            return false;
    if (value->op == OP_VAR || value->op == OP_INVOKE) return !is_data(plan->c, value);
    if (op_info(value->op)->kind != KIND_ELEMENTWISE) return false;
    if (value->op == OP_CAST && element_of(value) == TYPE_F32)
        return element_of(value->args[1]) != TYPE_F64 && is_scalar(plan, value->args[1]);
    for (size_t i = 0; i < value->count; i++)
        if (element_is_float(element_of(value->args[i]))) return false;
    return !is_data(plan->c, value);
}

/* Whether several tiles of the map would each compute the same. */
static bool is_repeated(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    const Space *space = &plan->space;

    if (!element_is_float(element_of(value)) && !is_data(plan->c, value)) return false;
    if (value->op == OP_CAST && !is_data(plan->c, value)) return false;
    for (size_t axis = 0; axis < space->indices.count; axis++)
        if (space->counters.items[axis]->op == OP_VAR &&
            !ir_mentions(cx, value, space->indices.items[axis]))
            return true;
    return false;
}

static Node *select_tile(Plan *plan, Node *select) {
    Context *cx = plan->c->cx;
    Node *condition = select->args[0];
    for (int value = 0; value <= 1; value++)
        if (is_integer_constant(holds_all_over(plan, condition, value), 1))
            return tile_for(plan, select->args[2 - value]);

    Guard guard = {.when = uniform_condition(plan, condition), .value = true};
    guard.is_uniform = guard.when != NULL;
    guard.tile = guard.is_uniform ? full_tile(cx, guard.when) : tile_for(plan, condition);
    if (!guard.is_uniform) {
        guard.value = select->args[1]->op != OP_CONSTANT;
        guard.when = holds_all_over(plan, condition, guard.value);
    }
    if (!is_integer_constant(guard.when, 0)) LIST_PUSH(&cx->arena, &plan->guards, guard);
    Node *taken = tile_for(plan, select->args[1]);
    return IR(cx, OP_SELECT, guard.tile, taken, tile_for(plan, select->args[2]));
}

static Node *cast_tile(Context *cx, Element to, Node *tile) {
    tile = ir_cast(cx, TYPE_F32, tile);
    if (to == TYPE_BOOL) return IR(cx, OP_NE, tile, float_tile(cx, 0));
    bool rounds = element_is_float(to) && !element_is_block_float(to);
    return rounds ? ir_cast(cx, TYPE_F32, ir_cast(cx, to, tile)) : tile;
}

static Node *refuse(Context *cx, const Node *value, const char *what) {
    cannot(cx, cx->here, "do %s in compute, which works on tiles of f32", what);
    return full_tile(cx, ir_number(cx, element_of(value), 0));
}

static Node *make_tile(Plan *plan, Node *value) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    Element element = element_of(value);
    if (has_failed(cx) || element == TYPE_F64) return refuse(cx, value, "arithmetic in f64");
    if (is_scalar(plan, value)) {
        require_exact(c, value);
        return full_tile(cx, at_corner(cx, &plan->space, value));
    }
    if (value->op == OP_BITCAST) return refuse(cx, value, "a bitcast");
    if (element == TYPE_F8E4M3 || element == TYPE_F8E5M2) return refuse(cx, value, "8-bit floats");
    const Node *recipe = value->op == OP_AT ? map_get(&c->recipes, value->args[0]) : NULL;
    if (recipe)
        return full_tile(cx, recipe->op == OP_MAP ? ir_last(recipe) : ir_number(cx, element, 0));
    const Held *held = held_by(c, value);
    if (held)
        return held->is_rounded ? refuse(cx, value, "exact arithmetic in i32")
                                : read_tile_for(plan, value);
    if (!held_by(c, without_widening(value)) && is_repeated(plan, value))
        return tile_for(plan, hoist(c, "shared", plan->space.indices, plan->space.lanes, value));

    /* The chip divides by way of a reciprocal, which the tiles of a row can share. */
    if (value->op == OP_DIV && element == TYPE_F32 && is_data(c, value->args[1]) &&
        is_repeated(plan, value->args[1])) {
        Node *reciprocal = IR(cx, OP_DIV, ir_number(cx, TYPE_F32, 1), value->args[1]);
        return tile_for(plan, IR(cx, OP_MUL, value->args[0], reciprocal));
    }
    Node *tile = reduction_tile(plan, value);
    if (!tile) tile = integer_tile(plan, value);
    if (tile) return tile;
    if (value->op == OP_SELECT || value->op == OP_BRANCH) return select_tile(plan, value);
    if (value->op == OP_CAST) return cast_tile(cx, element, tile_for(plan, value->args[1]));
    if (op_info(value->op)->kind != KIND_ELEMENTWISE) return refuse(cx, value, "a read of DRAM");
    Nodes operands = {0};
    for (size_t i = 0; i < value->count; i++)
        nodes_push(cx, &operands, tile_for(plan, value->args[i]));
    return ir_list(cx, value->op, operands);
}

Node *tile_for(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    Node *tile = map_get(&plan->tiles, value);
    if (tile) return tile;
    Loc outer = cx->here;
    if (value->loc.source && value->op != OP_CONSTANT && value->op != OP_VAR) cx->here = value->loc;
    tile = make_tile(plan, value);
    if (element_of(tile) != tile_element(value)) tile = cast_tile(cx, tile_element(value), tile);
    cx->here = outer;
    map_put(cx, &plan->tiles, value, tile);
    return tile;
}
