/* lanes.c: keep index arithmetic out of the lanes, where 64 bits are slow or missing.
 *   before: (le (add t lane) s)                 (div (add k lane) 2), for an even k
 *   after:  (le lane:i32 (clamp (sub s t)):i32)  (add (div k 2) (div lane 2)) */
#include "backends/cpu/values/lanes.h"

#include "backends/cpu/extremes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"

#include <stdlib.h>

/* An index that is first + step * lane. */
typedef struct {
    Node *first, *ramp;
    int64_t step;
} Ramp;

static bool match_ramp(Context *cx, Lanes lanes, Node *index, Ramp *ramp) {
    enum { LONGEST_STEP = 1 << 16 };
    if (!is_index(index) || index_may_wrap(cx, index)) return false;
    Node *step = index_stride(cx, index, lanes.index);
    if (!step || step->op != OP_CONSTANT || !step->value.i || step->value.i > LONGEST_STEP ||
        step->value.i < -LONGEST_STEP)
        return false;
    ramp->step = step->value.i;
    ramp->ramp = index_mul(cx, lanes.index, step);
    ramp->first = index_sub(cx, index, ramp->ramp);
    return true;
}

static Node *split_division(Context *cx, Lanes lanes, Node *node) {
    Node *divisor = node->args[1];
    Ramp r;
    if (divisor->op != OP_CONSTANT || !match_ramp(cx, lanes, node->args[0], &r) ||
        divisor->value.i <= 0)
        return node;
    Node *of_first = index_simplify(cx, IR(cx, node->op, r.first, divisor));
    if (index_is_multiple(cx, r.first, divisor->value.i)) {
        Node *of_ramp = index_simplify(cx, IR(cx, node->op, r.ramp, divisor));
        return node->op == OP_MOD ? of_ramp : index_add(cx, of_first, of_ramp);
    }
    bool stays_in_group = r.step == 1 && divisor->value.i % lanes.width == 0 &&
                          index_is_multiple(cx, r.first, lanes.width);
    if (!stays_in_group) return node;
    return node->op == OP_MOD ? index_add(cx, of_first, r.ramp) : of_first;
}

/* A limit that is beyond all the lanes may as well be just beyond them. */
static Node *narrow_comparison(Context *cx, Lanes lanes, Node *node) {
    size_t side = ir_mentions(cx, node->args[1], lanes.index);
    Node *limit = node->args[!side];
    Ramp r;
    if (ir_mentions(cx, limit, lanes.index) || !match_ramp(cx, lanes, node->args[side], &r))
        return node;
    Node *high = ir_index(cx, llabs(r.step) * lanes.width);
    Node *low = ir_index(cx, -high->value.i);
    Node *gap = distance_between(cx, r.first, limit);
    gap = IR(cx, OP_MIN, IR(cx, OP_MAX, gap, low), high);
    Node *operands[2];
    operands[side] = ir_cast(cx, TYPE_I32, r.ramp);
    operands[!side] = ir_cast(cx, TYPE_I32, gap);
    return ir_remake(cx, node, operands, 2);
}

/* An i64 expression in i32, and a bound on its magnitude. */
typedef struct {
    Node *value;
    int64_t magnitude;
} Narrow;

static Narrow narrow(Context *cx, Node *node) {
    Op op = node->op;
    int64_t bound = -1;
    if (op == OP_CONSTANT && node->value.i > INT32_MIN) bound = llabs(node->value.i);
    if (op == OP_CAST && element_is_integer(element_of(node->args[1])) &&
        element_bytes(element_of(node->args[1])) < 4)
        return (Narrow){ir_cast(cx, TYPE_I32, node->args[1]), UINT16_MAX};
    if (op == OP_MOD && node->args[1]->op == OP_CONSTANT) bound = node->args[1]->value.i;
    if (bound >= 0) return (Narrow){bound <= INT32_MAX ? ir_cast(cx, TYPE_I32, node) : NULL, bound};
    bool is_bitwise = op == OP_AND || op == OP_OR || op == OP_XOR;
    if (op != OP_ADD && op != OP_SUB && op != OP_MUL && op != OP_SHR && !is_bitwise)
        return (Narrow){0};
    Narrow a = narrow(cx, node->args[0]);
    Narrow b = a.value ? narrow(cx, node->args[1]) : a;
    if (!b.value) return b;
    bound = op == OP_MUL ? a.magnitude * b.magnitude : a.magnitude + b.magnitude;
    if (is_bitwise) bound = 2 * bound + 1;
    return (Narrow){bound <= INT32_MAX ? IR(cx, op, a.value, b.value) : NULL, bound};
}

static Node *narrow_cast(Context *cx, Lanes lanes, Node *cast) {
    enum { HEAVIEST = 200 };
    Node *operand = cast->args[1];
    Narrow small = operand->weight <= HEAVIEST ? narrow(cx, operand) : (Narrow){0};
    if (small.value) return ir_cast(cx, element_of(cast), small.value);
    Ramp r;
    if (!element_is_float(element_of(cast)) || !match_ramp(cx, lanes, operand, &r) ||
        !is_modest(cx, r.first) || is_integer_constant(r.first, 0))
        return cast;
    Node *first = ir_cast(cx, TYPE_F64, r.first);
    return ir_cast(cx, element_of(cast), IR(cx, OP_ADD, first, ir_cast(cx, TYPE_F64, r.ramp)));
}

static Node *lighten(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    Lanes lanes = *(const Lanes *)r->state;
    if (op_info(node->op)->kind != KIND_ELEMENTWISE || !is_index(ir_last(node)) ||
        !ir_mentions(cx, node, lanes.index))
        return node;
    if (node->op == OP_DIV || node->op == OP_MOD) return split_division(cx, lanes, node);
    if (node->op >= OP_EQ && node->op <= OP_GE) return narrow_comparison(cx, lanes, node);
    return node->op == OP_CAST && element_of(node) != TYPE_U64 ? narrow_cast(cx, lanes, node)
                                                               : node;
}

Node *lighten_lanes(Context *cx, Lanes lanes, Node *expression) {
    Rewriter r = {
        .cx = cx, .after = lighten, .state = &lanes, .only_below = lanes.index->variables};
    return rewrite(&r, expression);
}

bool lane_distances(Context *cx, Lanes lanes, Node *offset, int64_t *distances) {
    enum { WIDEST_STRIDE = 4 };
    Node *first = ir_replace(cx, offset, lanes.index, ir_index(cx, 0));
    int64_t low = 0;
    int64_t high = 0;
    for (int64_t lane = 0; lane < lanes.width; lane++) {
        Node *gap = index_sub(cx, ir_replace(cx, offset, lanes.index, ir_index(cx, lane)), first);
        if (gap->op != OP_CONSTANT || gap->value.i > MOST_LANES || gap->value.i < -MOST_LANES)
            return false;
        distances[lane] = gap->value.i;
        low = gap->value.i < low ? gap->value.i : low;
        high = gap->value.i > high ? gap->value.i : high;
    }
    return low < high && high - low < WIDEST_STRIDE * lanes.width - 1 && high - low < MOST_LANES;
}
