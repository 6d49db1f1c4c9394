/* expand.c: the operators that differ from a machine's instructions only at the edges. */
#include "backends/cpu/finish/expand.h"

#include "backends/cpu/vectors.h"
#include "compiler/ir/algebra.h"

#include <math.h>

static Node *number(Context *cx, const Node *like, double value) {
    return spread_like(cx, ir_number(cx, element_of(like), value), like);
}

static Node *integer(Context *cx, const Node *like, uint64_t value) {
    Scalar wrapped = scalar_cast(element_of(like), TYPE_U64, (Scalar){.i = (int64_t)value});
    return spread_like(cx, ir_constant(cx, element_of(like), wrapped), like);
}

static const Node *constant_in(const Node *node) {
    node = node->op == OP_SPLAT ? node->args[0] : node;
    return node->op == OP_CONSTANT ? node : NULL;
}

static int last_bit(const Node *value) { return 8 * element_bytes(element_of(value)) - 1; }
static Element unsigned_like(const Node *value) {
    return last_bit(value) > 31 ? TYPE_U64 : TYPE_U32;
}

static bool is_at_least(Context *cx, Node *value, int64_t least) {
    bool is_signed = element_is_signed(element_of(value));
    const Node *constant = constant_in(value);
    if (constant) return constant->value.i >= least || (!is_signed && constant->value.i < 0);
    if (!is_signed) return least == 0;
    return is_index(value) && index_proves_le(cx, ir_index(cx, least), index_sealed(cx, value));
}

/* For a negative a, a / b rounded down is ~(~a / b). */
static Node *quotient_by_positive(Context *cx, Node *a, Node *b) {
    Node *sign = with_number(cx, OP_SHR, a, last_bit(a));
    return IR(cx, OP_XOR, IR(cx, OP_DIV, IR(cx, OP_XOR, a, sign), b), sign);
}

/* The divisor stays a constant, by which a compiler multiplies rather than divides. */
static Node *magnitude_of_divisor(Context *cx, Node *b) {
    bool is_signed = element_is_signed(element_of(b));
    const Node *constant = constant_in(b);
    if (constant) {
        Scalar magnitude = scalar_apply(OP_ABS, element_of(b), &constant->value);
        magnitude = scalar_cast(unsigned_like(b), element_of(b), magnitude);
        return spread_like(cx, ir_constant(cx, unsigned_like(b), magnitude), b);
    }
    return with_number(cx, OP_MAX, is_signed ? ir_cast(cx, unsigned_like(b), IR(cx, OP_ABS, b)) : b,
                       1);
}

/* Through magnitudes: a negative quotient rounds down by rounding its magnitude up. */
static Node *quotient_by_any(Context *cx, Node *a, Node *b) {
    Node *divisor = magnitude_of_divisor(cx, b);
    if (!element_is_signed(element_of(a))) return IR(cx, OP_DIV, a, divisor);
    Node *dividend = ir_cast(cx, unsigned_like(a), IR(cx, OP_ABS, a));
    Node *is_negative = with_number(cx, OP_LT, IR(cx, OP_XOR, a, b), 0);
    Node *raised = IR(cx, OP_ADD, dividend, with_number(cx, OP_SUB, divisor, 1));
    dividend = IR(cx, OP_SELECT, is_negative, raised, dividend);
    Node *quotient = ir_cast(cx, element_of(a), IR(cx, OP_DIV, dividend, divisor));
    return IR(cx, OP_SELECT, is_negative, IR(cx, OP_NEG, quotient), quotient);
}

/* These terms may wrap. As u64s they stay apart from those of an offset, which may not. */
static Node *remainder_of(Context *cx, Node *a, Node *b, Node *quotient) {
    Element bits = is_index(a) ? TYPE_U64 : element_of(a);
    Node *whole = ir_cast(cx, bits, IR(cx, OP_MUL, quotient, b));
    return ir_cast(cx, element_of(a), IR(cx, OP_SUB, ir_cast(cx, bits, a), whole));
}

Node *expand_division(Context *cx, Node *node) {
    Node *a = node->args[0];
    Node *b = node->args[1];
    bool is_positive = is_at_least(cx, b, 1);
    if (is_positive && is_at_least(cx, a, 0)) return node;
    const Node *constant = constant_in(b);
    uint64_t bits = constant ? (uint64_t)constant->value.i : 0;
    if (constant && !bits) return b;
    if (constant && is_positive && !(bits & (bits - 1)))
        return node->op == OP_DIV ? with_number(cx, OP_SHR, a, __builtin_ctzll(bits))
                                  : IR(cx, OP_AND, a, integer(cx, a, bits - 1));
    Node *result = is_positive ? quotient_by_positive(cx, a, b) : quotient_by_any(cx, a, b);
    if (node->op == OP_MOD) result = remainder_of(cx, a, b, result);
    if (constant || is_positive) return result;
    Node *by_zero = with_number(cx, OP_EQ, b, 0);
    return IR(cx, OP_SELECT, by_zero, b, result);
}

Node *expand_shift(Context *cx, Node *node) {
    Node *value = node->args[0];
    int last = last_bit(value);
    const Node *constant = constant_in(node->args[1]);
    if (constant && constant->value.i >= 0 && constant->value.i <= last) return node;
    Node *count = ir_cast(cx, unsigned_like(value), node->args[1]);
    Node *bounded = ir_cast(cx, element_of(value), with_number(cx, OP_MIN, count, last));
    Node *shifted = IR(cx, node->op, value, bounded);
    if (node->op == OP_SHR && element_is_signed(element_of(value))) return shifted;
    Node *is_out = with_number(cx, OP_GT, count, last);
    return IR(cx, OP_SELECT, is_out, number(cx, value, 0), shifted);
}

/* `a` if it is beyond `b`, else `b`, as it is if either is NaN: one instruction on x86. */
static Node *if_beyond(Context *cx, Op comparison, Node *a, Node *b) {
    return IR(cx, OP_SELECT, IR(cx, comparison, a, b), a, b);
}

Node *expand_saturation(Context *cx, Element to, Node *value) {
    bool is_signed = element_is_signed(to);
    double limit = ldexp(1, 8 * element_bytes(to) - is_signed);
    Node *zero = number(cx, value, 0);
    /* NaN passes a signed type's lower bound, and becomes an unsigned one's. */
    Node *raised = is_signed ? if_beyond(cx, OP_GT, number(cx, value, -limit), value)
                             : if_beyond(cx, OP_GT, value, zero);
    if (element_is_narrow(to)) {
        if (is_signed) raised = IR(cx, OP_SELECT, IR(cx, OP_EQ, value, value), raised, zero);
        Node *clamped = if_beyond(cx, OP_LT, raised, number(cx, value, limit - 1));
        return ir_cast(cx, to, ir_cast(cx, TYPE_I32, clamped));
    }
    /* A float may not hold the highest integer, so that is put in afterwards. */
    Node *fits = with_number(cx, OP_LT, value, limit);
    Node *result = ir_cast(cx, to, IR(cx, OP_SELECT, fits, raised, zero));
    Node *above = with_number(cx, OP_GE, value, limit);
    return IR(cx, OP_SELECT, above, number(cx, result, INFINITY), result);
}

static bool is_never_nan(const Node *value) {
    const Node *constant = constant_in(value);
    if (constant) return !isnan(constant->value.f);
    return value->op == OP_CAST && !element_is_float(element_of(value->args[1]));
}

/* One instruction passes on a NaN in `a`, which is where a reduction has its total. The test of
 * `b` is then outside the chain of dependent steps. */
Node *expand_extremum(Context *cx, const CpuMachine *machine, Node *node) {
    Node *a = node->args[0];
    Node *b = node->args[1];
    Op beyond = node->op == OP_MAX ? OP_GT : OP_LT;
    if (is_never_nan(b)) return if_beyond(cx, beyond, b, a);
    /* The order shows only in which of two zeros is the result. */
    if (constant_in(a) && fabs(constant_in(a)->value.f) > 0) return if_beyond(cx, beyond, a, b);
    Node *chosen = if_beyond(cx, beyond, b, a);
    Node *is_nan = IR(cx, OP_NE, b, b);
    bool has_mask_registers = machine->vector_bytes >= 64;
    if (!lanes_of(node) || has_mask_registers) return IR(cx, OP_SELECT, is_nan, b, chosen);
    /* The comparison's mask is itself a NaN, and an `or` is cheaper than a blend. */
    Node *bits = ir_bitcast(cx, unsigned_like(node), chosen);
    Node *mask = IR(cx, OP_NEG, ir_cast(cx, unsigned_like(node), is_nan));
    return ir_bitcast(cx, element_of(node), IR(cx, OP_OR, bits, mask));
}

Node *expand_float_modulo(Context *cx, Node *remainder, Node *divisor) {
    Node *is_negative = with_number(cx, OP_LT, divisor, 0);
    Node *differs = IR(cx, OP_XOR, with_number(cx, OP_LT, remainder, 0), is_negative);
    Node *moved = IR(cx, OP_SELECT, differs, IR(cx, OP_ADD, remainder, divisor), remainder);
    Node *zero = number(cx, divisor, 0);
    zero = IR(cx, OP_SELECT, is_negative, number(cx, divisor, -0.0), zero);
    return IR(cx, OP_SELECT, with_number(cx, OP_EQ, remainder, 0), zero, moved);
}
