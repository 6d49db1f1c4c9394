/* compute_integers.c: integers on tiles. They are floats there, which is exact up to 2^24. An index
 * is a constant tile plus a scalar, so a mask is one comparison, and scalars tell where it is idle.
 *   before: (le (add t j) (add m i))
 *   after:  (lt CONSTANT-J-MINUS-I (full (cast f32 (sub (add m (mul 32 row) 1) (add t ...))))) */
#include "backends/tensix/compute.h"
#include "backends/tensix/range.h"
#include "compiler/passes/analysis.h"

#include <math.h>
#include <stdlib.h>

#define LARGEST_EXACT_INTEGER 0x1p24
enum { LARGEST_BF16_INTEGER = 256, LARGEST_STRIDE = 1 << 16, DEEPEST_SEARCH = 4096 };

double magnitude_of(Compute *c, Node *value) {
    if (element_of(value) == TYPE_BOOL) return 1;
    if (!element_is_integer(element_of(value))) return INFINITY;
    Range range = range_of(c->cx, value);
    double limit = fmax(-range.low, range.high);
    const Held *held = held_by(c, value);
    if (held) return fmin(limit, held->magnitude);
    if (value->weight > DEEPEST_SEARCH || !is_data(c, value)) return limit;

    double last = value->count ? magnitude_of(c, ir_last(value)) : limit;
    double other = value->count > 1 && value->args[value->count - 2]->type
                       ? magnitude_of(c, value->args[value->count - 2])
                       : last;
    switch (value->op) {
    case OP_REDUCE:
        for (size_t i = 0; value->value.i == OP_ADD && i + 1 < value->count; i++)
            last *= range_of(c->cx, range_end(value->args[i]->args[0])).high;
        return value->value.i == OP_MUL && last > 1 ? limit : fmin(limit, last);
    case OP_ADD:
    case OP_SUB:
    case OP_OR:
    case OP_XOR: return fmin(limit, last + other);
    case OP_MUL: return fmin(limit, last * other);
    case OP_SHL:
    case OP_BITCAST:
    case OP_NOT: return limit;
    default: return fmin(limit, fmax(last, other));
    }
}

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

static Node *floored_quotient(Context *cx, Node *a, Node *b) {
    /* The chip's division is not exact, so the remainder corrects it. */
    Node *guess = IR(cx, OP_ROUND, IR(cx, OP_DIV, a, b));
    Node *rest = IR(cx, OP_SUB, a, IR(cx, OP_MUL, guess, b));
    Node *is_over = IR(cx, OP_LT, IR(cx, OP_MUL, rest, b), float_tile(cx, 0));
    Node *quotient = IR(cx, OP_SUB, guess, ir_cast(cx, TYPE_F32, is_over));
    if (b->op == OP_FULL && b->args[0]->op == OP_CONSTANT && b->args[0]->value.f != 0)
        return quotient;
    return IR(cx, OP_SELECT, IR(cx, OP_NE, b, float_tile(cx, 0)), quotient, float_tile(cx, 0));
}

static Node *shifted_down(Context *cx, Node *tile, int bits) {
    return bits ? IR(cx, OP_FLOOR, IR(cx, OP_MUL, tile, float_tile(cx, ldexp(1, -bits)))) : tile;
}

/* A run of ones in the mask keeps what two shifts differ by. */
static Node *masked_bits(Context *cx, Node *tile, int64_t mask) {
    Node *sum = mask & 1 ? tile : float_tile(cx, 0);
    for (int bit = 1; bit <= EXACT_BITS + 1; bit++) {
        int64_t edge = (mask >> bit & 1) - (mask >> (bit - 1) & 1);
        if (!edge) continue;
        Node *upper = shifted_down(cx, tile, bit);
        sum = IR(cx, OP_ADD, sum, IR(cx, OP_MUL, upper, float_tile(cx, ldexp((double)edge, bit))));
    }
    return sum;
}

/* Null if floats cannot do it. */
static Node *bitwise_tile(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    bool is_shift = value->op == OP_SHL || value->op == OP_SHR;
    bool is_swapped = !is_shift && value->args[0]->op == OP_CONSTANT;
    const Node *constant = value->args[!is_swapped];
    if (constant->op != OP_CONSTANT) return NULL;
    int64_t number = constant->value.i;
    Node *tile = tile_for(plan, value->args[is_swapped]);
    if (is_shift && (number < 0 || number > EXACT_BITS)) return NULL;
    if (value->op == OP_SHR) return shifted_down(cx, tile, (int)number);
    if (value->op == OP_SHL) return IR(cx, OP_MUL, tile, float_tile(cx, ldexp(1, (int)number)));
    Node *both = masked_bits(cx, tile, number);
    if (value->op == OP_AND) return both;
    Node *sum = IR(cx, OP_ADD, tile, float_tile(cx, (double)number));
    return IR(cx, OP_SUB, sum, value->op == OP_OR ? both : IR(cx, OP_ADD, both, both));
}

static Node *refuse_integers(Context *cx, const Node *value) {
    cannot(cx, cx->here, "do this arithmetic in %s exactly: compute works on tiles of f32",
           element_name(element_of(value)));
    return float_tile(cx, 0);
}

static Node *arithmetic_tile(Plan *plan, Node *value) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    Op op = value->op;
    if (op == OP_SELECT || op == OP_BRANCH || op == OP_MIN || op == OP_MAX) return NULL;
    if (op == OP_CAST && element_of(value) == TYPE_I64 &&
        !element_is_float(element_of(value->args[1])))
        return NULL;
    for (size_t i = op == OP_CAST; i < value->count; i++)
        if (magnitude_of(c, value->args[i]) > LARGEST_EXACT_INTEGER)
            return refuse_integers(cx, value);
    bool may_wrap = op == OP_CAST ? magnitude_of(c, value->args[1]) > range_of(cx, value).high &&
                                        element_is_narrow(element_of(value))
                                  : !element_is_signed(element_of(value)) && is_data(c, value) &&
                                        (op == OP_SUB || op == OP_NEG);
    if (may_wrap || magnitude_of(c, value) > LARGEST_EXACT_INTEGER || op == OP_NOT)
        return refuse_integers(cx, value);

    if (op == OP_DIV || op == OP_MOD) {
        Node *a = tile_for(plan, value->args[0]);
        Node *b = tile_for(plan, value->args[1]);
        Node *quotient = floored_quotient(cx, a, b);
        return op == OP_DIV ? quotient : IR(cx, OP_SUB, a, IR(cx, OP_MUL, quotient, b));
    }
    if (op != OP_AND && op != OP_OR && op != OP_XOR && op != OP_SHL && op != OP_SHR) return NULL;
    Node *tile = bitwise_tile(plan, value);
    return tile ? tile : refuse_integers(cx, value);
}

/* The read of a block of i32, under any cast that widens it; else null. */
static Node *rounded_read(const Compute *c, Node *value) {
    if (value->op == OP_CAST && element_of(value) == TYPE_I64) value = value->args[1];
    const Held *held = held_by(c, value);
    return held && held->is_rounded && element_of(value) == TYPE_I32 ? value : NULL;
}

/* Rounding changes neither a conversion to f32, nor a comparison with something small. */
static Node *with_rounded_read(Plan *plan, Node *value) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    if (value->op == OP_CAST && element_is_float(element_of(value)) &&
        rounded_read(c, value->args[1])) {
        Node *read = rounded_read(c, value->args[1]);
        if (element_of(value) == TYPE_F32) return read_tile_for(plan, read);
        return tile_for(plan, ir_cast(cx, element_of(value), ir_cast(cx, TYPE_F32, read)));
    }
    for (size_t i = 0;
         element_of(value) == TYPE_BOOL && value->op != OP_CAST && value->count == 2 && i < 2;
         i++) {
        if (!rounded_read(c, value->args[i]) ||
            magnitude_of(c, value->args[!i]) >= LARGEST_EXACT_INTEGER)
            continue;
        Node *first = ir_cast(cx, TYPE_F32, value->args[0]);
        return tile_for(plan, IR(cx, value->op, first, ir_cast(cx, TYPE_F32, value->args[1])));
    }
    return NULL;
}

Node *integer_tile(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    Node *rounded = with_rounded_read(plan, value);
    if (rounded) return rounded;
    Affine affine;
    if (is_affine_comparison(plan, value, &affine)) {
        Op op = value->op == OP_EQ || value->op == OP_NE ? value->op : OP_LT;
        Node *ramp = ramp_tile(plan->c, &affine);
        return IR(cx, op, ramp, full_tile(cx, index_scale(cx, affine.corner, -1)));
    }
    if (is_affine(plan, value, &affine)) {
        Node *ramp = ramp_tile(plan->c, &affine);
        if (is_integer_constant(affine.corner, 0)) return ramp;
        return IR(cx, OP_ADD, ramp, full_tile(cx, affine.corner));
    }
    bool is_arithmetic = op_info(value->op)->kind == KIND_ELEMENTWISE;
    return is_arithmetic && element_is_integer(element_of(value)) ? arithmetic_tile(plan, value)
                                                                  : NULL;
}
