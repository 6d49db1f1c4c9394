/* indices.c: an index is a constant tile plus a scalar, so a mask is one comparison, and
 * scalars tell where it is idle.
 *   before: (le (add t j) (add m i))
 *   after:  (lt CONSTANT-J-MINUS-I (full (cast f32 (sub (add m (mul 32 row) 1) (add t ...))))) */
#include "backends/tensix/compute/compute.h"
#include "compiler/passes/analysis.h"

#include <stdlib.h>

enum { LARGEST_STRIDE = 1 << 16, DEEPEST_SEARCH = 4096 };

/* corner + strides[DOWN] * row + strides[ACROSS] * column, within a tile. */
typedef struct {
    Node *corner;
    int64_t strides[SIDES];
    int64_t low, high; /* of all but the corner */
} Affine;

static bool is_affine(Plan *plan, Node *value, Affine *affine) {
    Context *cx = plan->c->cx;
    if (!is_index(value) || is_data(plan->c, value)) return false;
    *affine = (Affine){.corner = NULL};
    for (Direction side = 0; side < SIDES; side++) {
        Node *lane = plan->space.lanes[side];
        if (!lane) continue;
        const Node *stride = index_stride(cx, value, lane);
        if (!stride || stride->op != OP_CONSTANT || stride->value.i > LARGEST_STRIDE ||
            stride->value.i < -LARGEST_STRIDE)
            return false;
        int64_t length = extent_of(cx, range_end(lane));
        affine->strides[side] = stride->value.i;
        *(stride->value.i < 0 ? &affine->low : &affine->high) +=
            stride->value.i * ((length < TILE_SIDE ? length : TILE_SIDE) - 1);
    }
    affine->corner = index_simplify(cx, at_corner(cx, &plan->space, value));
    return true;
}

static Node *ramp_tile(Compute *c, const Affine *affine) {
    Context *cx = c->cx;
    Node *ramp = NULL;
    int64_t reach = 0;
    for (Direction side = 0; side < SIDES; side++) {
        int64_t stride = affine->strides[side];
        if (!stride) continue;
        Node *term = lane_number(c, side);
        /* In this form 0 stays +0. */
        if (llabs(stride) > 1)
            term = IR(cx, OP_MUL, term, ir_number(cx, TYPE_F32, (double)llabs(stride)));
        if (!ramp && stride < 0) ramp = ir_number(cx, TYPE_F32, 0);
        ramp = ramp ? IR(cx, stride < 0 ? OP_SUB : OP_ADD, ramp, term) : term;
        reach += llabs(stride) * (TILE_SIDE - 1);
    }
    if (!ramp) return float_tile(cx, 0);
    if (reach <= LARGEST_BF16_INTEGER) ramp = ir_cast(cx, TYPE_BF16, ramp);
    return ir_cast(cx, TYPE_F32, constant_tile(c, "iota", ramp, EXACTLY));
}

/* Gives the comparison as difference < 0, or for eq and ne against 0. */
static bool is_affine_comparison(Plan *plan, Node *value, Affine *difference) {
    Context *cx = plan->c->cx;
    Op op = value->op;
    if (op != OP_LT && op != OP_LE && op != OP_GT && op != OP_GE && op != OP_EQ && op != OP_NE)
        return false;
    if (!is_index(value->args[0]) || is_data(plan->c, value)) return false;
    bool is_flipped = op == OP_GT || op == OP_GE;
    Node *gap = index_sub(cx, value->args[is_flipped], value->args[!is_flipped]);
    return is_affine(plan, index_offset(cx, gap, op == OP_LE || op == OP_GE ? -1 : 0), difference);
}

Node *holds_all_over(Plan *plan, Node *condition, bool value) {
    Context *cx = plan->c->cx;
    Op op = condition->op;
    if (op == OP_NOT) return holds_all_over(plan, condition->args[0], !value);
    if ((op == OP_AND || op == OP_OR) && condition->weight < DEEPEST_SEARCH) {
        Node *first = holds_all_over(plan, condition->args[0], value);
        Node *second = holds_all_over(plan, condition->args[1], value);
        if (is_integer_constant(first, 1) || is_integer_constant(second, 1))
            return (op == OP_OR) == value ? ir_number(cx, TYPE_BOOL, 1)
                                          : IR(cx, OP_AND, first, second);
        return IR(cx, (op == OP_AND) == value ? OP_AND : OP_OR, first, second);
    }
    Affine gap;
    if (!is_affine_comparison(plan, condition, &gap) || op == (value ? OP_EQ : OP_NE))
        return ir_number(cx, TYPE_BOOL, 0);
    Node *below = is_less(cx, gap.corner, ir_index(cx, -gap.high));
    if (op == OP_EQ || op == OP_NE)
        return IR(cx, OP_OR, below, is_less(cx, ir_index(cx, -gap.low), gap.corner));
    return value ? below : is_less(cx, ir_index(cx, -gap.low - 1), gap.corner);
}

Node *uniform_condition(Plan *plan, Node *condition) {
    Context *cx = plan->c->cx;
    Op op = condition->op;
    if (is_data(plan->c, condition)) return NULL;
    Nodes lanes = {0};
    for (Direction side = 0; side < SIDES; side++)
        if (plan->space.lanes[side]) nodes_push(cx, &lanes, plan->space.lanes[side]);
    if (!ir_mentions_any(cx, condition, lanes)) {
        Node *tile = tile_for(plan, condition);
        return tile->op == OP_FULL ? tile->args[0] : NULL;
    }
    if ((op == OP_AND || op == OP_OR || op == OP_NOT) && condition->weight < DEEPEST_SEARCH) {
        Nodes operands = {0};
        for (size_t i = 0; i < condition->count; i++) {
            nodes_push(cx, &operands, uniform_condition(plan, condition->args[i]));
            if (!operands.items[i]) return NULL;
        }
        return ir_list(cx, op, operands);
    }
    Affine gap;
    if (op == OP_EQ || op == OP_NE || !is_affine_comparison(plan, condition, &gap)) return NULL;
    bool is_aligned = gap.high - gap.low < TILE_SIDE &&
                      index_is_multiple(cx, index_offset(cx, gap.corner, gap.low), TILE_SIDE);
    return is_aligned ? holds_all_over(plan, condition, true) : NULL;
}

Node *index_tile(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    Affine affine;
    if (is_affine_comparison(plan, value, &affine)) {
        Op op = value->op == OP_EQ || value->op == OP_NE ? value->op : OP_LT;
        Node *ramp = ramp_tile(plan->c, &affine);
        return IR(cx, op, ramp, full_tile(cx, index_scale(cx, affine.corner, -1)));
    }
    if (!is_affine(plan, value, &affine)) return NULL;
    Node *ramp = ramp_tile(plan->c, &affine);
    if (is_integer_constant(affine.corner, 0)) return ramp;
    return IR(cx, OP_ADD, ramp, full_tile(cx, affine.corner));
}
