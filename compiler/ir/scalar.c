#include "compiler/ir/scalar.h"

#include "compiler/base/diagnostics.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    uint8_t code, bits;
} elements[TYPE_COUNT] = {
    [TYPE_BOOL] = {"bool", TL_BOOL, 8},
    [TYPE_I8] = {"i8", TL_INT, 8},
    [TYPE_I16] = {"i16", TL_INT, 16},
    [TYPE_I32] = {"i32", TL_INT, 32},
    [TYPE_I64] = {"i64", TL_INT, 64},
    [TYPE_U8] = {"u8", TL_UINT, 8},
    [TYPE_U16] = {"u16", TL_UINT, 16},
    [TYPE_U32] = {"u32", TL_UINT, 32},
    [TYPE_U64] = {"u64", TL_UINT, 64},
    [TYPE_F8E4M3] = {"f8e4m3", TL_FLOAT8_E4M3, 8},
    [TYPE_F8E5M2] = {"f8e5m2", TL_FLOAT8_E5M2, 8},
    [TYPE_F16] = {"f16", TL_FLOAT, 16},
    [TYPE_BF16] = {"bf16", TL_BFLOAT, 16},
    [TYPE_F32] = {"f32", TL_FLOAT, 32},
    [TYPE_F64] = {"f64", TL_FLOAT, 64},
    [TYPE_STRING] = {"string", TL_STRING, 64},
    [TYPE_BFP8] = {"bfp8", TL_FLOAT, 32},
    [TYPE_BFP4] = {"bfp4", TL_FLOAT, 32},
};

const char *element_name(Element element) { return elements[element].name; }

bool element_from_name(const char *name, Element *element) {
    for (int i = 0; i < TYPE_COUNT; i++) {
        if (!strcmp(elements[i].name, name)) {
            *element = (Element)i;
            return true;
        }
    }
    return false;
}

tl_dtype element_dtype(Element element) {
    return (tl_dtype){elements[element].code, elements[element].bits, 1};
}

int element_bytes(Element element) { return elements[element].bits / 8; }
bool element_is_float(Element element) { return element >= TYPE_F8E4M3 && element != TYPE_STRING; }
bool element_is_block_float(Element element) { return element > TYPE_STRING; }
bool element_is_signed(Element element) { return elements[element].code == TL_INT; }
bool element_is_integer(Element element) { return element >= TYPE_I8 && element <= TYPE_U64; }

bool element_is_narrow(Element element) {
    return elements[element].bits < 32 || element_is_block_float(element);
}

bool element_is_narrow_float(Element element) {
    return element_is_float(element) && element_is_narrow(element);
}

static Scalar wrap(Element element, uint64_t bits) {
    if (element == TYPE_BOOL) return (Scalar){.i = (int64_t)(bits & 1)};
    int unused = 64 - elements[element].bits;
    bits <<= unused;
    return (Scalar){.i = element_is_signed(element) ? (int64_t)bits >> unused
                                                    : (int64_t)(bits >> unused)};
}

static Scalar round_to(Element element, double value) {
    if (element == TYPE_F64) return (Scalar){.f = value};
    if (elements[element].bits == 32) return (Scalar){.f = (float)value};
    uint16_t bits = 0;
    tl_element_set(element_dtype(element), &bits, 0, value);
    return (Scalar){.f = tl_element_get(element_dtype(element), &bits, 0)};
}

static Scalar extreme(Element element, bool highest) {
    if (element_is_float(element)) return (Scalar){.f = highest ? INFINITY : -INFINITY};
    if (!element_is_signed(element)) return wrap(element, highest ? UINT64_MAX : 0);
    return wrap(element, ((uint64_t)1 << (elements[element].bits - 1)) - highest);
}

static Scalar saturate(Element to, double value) {
    bool is_signed = element_is_signed(to);
    double limit = ldexp(1, elements[to].bits - is_signed);
    if (isnan(value)) return (Scalar){.i = 0};
    if (value >= limit || value <= (is_signed ? -limit : 0)) return extreme(to, value > 0);
    return (Scalar){.i = is_signed ? (int64_t)value : (int64_t)(uint64_t)value};
}

/* The bits that a double would lose set the last one that it keeps, so that the integer stays on
 * its side of every tie between two narrower floats. */
static double with_sticky_bit(uint64_t magnitude) {
    const uint64_t lost = 0x7ff;
    if (magnitude >> 53) magnitude = (magnitude | ((magnitude & lost) + lost)) & ~lost;
    return (double)magnitude;
}

Scalar scalar_cast(Element to, Element from, Scalar x) {
    if (to == TYPE_BOOL) return (Scalar){.i = element_is_float(from) ? x.f != 0 : x.i != 0};
    if (element_is_float(from)) return element_is_float(to) ? round_to(to, x.f) : saturate(to, x.f);
    if (!element_is_float(to)) return wrap(to, (uint64_t)x.i);
    if (to == TYPE_F64)
        return (Scalar){.f = from == TYPE_U64 ? (double)(uint64_t)x.i : (double)x.i};
    if (from != TYPE_U64 && x.i < 0) return round_to(to, -with_sticky_bit(0 - (uint64_t)x.i));
    return round_to(to, with_sticky_bit((uint64_t)x.i));
}

Scalar scalar_bitcast(Element to, Element from, Scalar x) {
    _Alignas(8) char bytes[8] = {0};
    scalar_store(from, bytes, 0, x);
    return scalar_load(to, bytes, 0);
}

Scalar scalar_identity(Op op, Element element) {
    if (op == OP_MIN || op == OP_MAX) return extreme(element, op == OP_MIN);
    return scalar_cast(element, TYPE_I64, (Scalar){.i = op == OP_MUL});
}

/* The integer forms assume a little-endian machine, as every target is. */
Scalar scalar_load(Element element, const void *data, int64_t index) {
    if (element == TYPE_F32) return (Scalar){.f = ((const float *)data)[index]};
    if (element_is_float(element))
        return (Scalar){.f = tl_element_get(element_dtype(element), data, index)};
    uint64_t bits = 0;
    int bytes = element_bytes(element);
    memcpy(&bits, (const char *)data + index * bytes, (size_t)bytes);
    return wrap(element, element == TYPE_BOOL ? bits != 0 : bits);
}

void scalar_store(Element element, void *data, int64_t index, Scalar x) {
    int bytes = element_bytes(element);
    if (element_is_float(element))
        tl_element_set(element_dtype(element), data, index, x.f);
    else
        memcpy((char *)data + index * bytes, &x.i, (size_t)bytes);
}

static double floored_remainder(double a, double b) {
    double remainder = fmod(a, b);
    if (remainder == 0) return copysign(0, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static double (*const float_functions[OP_COUNT])(double) = {
    [OP_ABS] = fabs,    [OP_FLOOR] = floor, [OP_CEIL] = ceil, [OP_ROUND] = nearbyint,
    [OP_TRUNC] = trunc, [OP_SQRT] = sqrt,   [OP_EXP] = exp,   [OP_EXP2] = exp2,
    [OP_EXPM1] = expm1, [OP_LOG] = log,     [OP_LOG2] = log2, [OP_LOG1P] = log1p,
    [OP_SIN] = sin,     [OP_COS] = cos,     [OP_TAN] = tan,   [OP_ASIN] = asin,
    [OP_ACOS] = acos,   [OP_ATAN] = atan,   [OP_TANH] = tanh, [OP_ASINH] = asinh,
    [OP_ACOSH] = acosh, [OP_ATANH] = atanh, [OP_ERF] = erf,   [OP_ERFC] = erfc,
};

/* Computing in f64 and rounding once more gives the correctly rounded f32 for + - * / and sqrt. */
static double apply_float(Op op, const Scalar *x) {
    switch (op) {
    case OP_ADD: return x[0].f + x[1].f;
    case OP_SUB: return x[0].f - x[1].f;
    case OP_MUL: return x[0].f * x[1].f;
    case OP_DIV: return x[0].f / x[1].f;
    case OP_MOD: return floored_remainder(x[0].f, x[1].f);
    case OP_FMOD: return fmod(x[0].f, x[1].f);
    case OP_POW: return pow(x[0].f, x[1].f);
    case OP_ATAN2: return atan2(x[0].f, x[1].f);
    case OP_MIN: return x[0].f <= x[1].f || isnan(x[0].f) ? x[0].f : x[1].f;
    case OP_MAX: return x[0].f >= x[1].f || isnan(x[0].f) ? x[0].f : x[1].f;
    case OP_NEG: return -x[0].f;
    case OP_FMA: return fma(x[0].f, x[1].f, x[2].f);
    default:
        if (!float_functions[op])
            internal_error("%s is no operator on floats", op_info(op)->spelling);
        return float_functions[op](x[0].f);
    }
}

static bool is_less(Element element, Scalar a, Scalar b) {
    if (element_is_float(element)) return a.f < b.f;
    return element == TYPE_U64 ? (uint64_t)a.i < (uint64_t)b.i : a.i < b.i;
}

static uint64_t floored_quotient(Element element, int64_t a, int64_t b) {
    if (b == 0) return 0;
    if (element == TYPE_U64) return (uint64_t)a / (uint64_t)b;
    if (b == -1) return 0 - (uint64_t)a;
    return (uint64_t)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

static uint64_t shift(Op op, Element element, int64_t value, uint64_t count) {
    bool is_out = count >= elements[element].bits;
    if (op == OP_SHR && element_is_signed(element))
        return (uint64_t)(value >> (is_out ? 63 : count));
    if (is_out) return 0;
    return op == OP_SHL ? (uint64_t)value << count : (uint64_t)value >> count;
}

static uint64_t dot(Element left, Element right, const Scalar *x) {
    uint64_t total = (uint64_t)x[2].i;
    for (int bit = 0; bit < 32; bit += elements[left].bits)
        total += (uint64_t)(wrap(left, (uint64_t)x[0].i >> bit).i *
                            wrap(right, (uint64_t)x[1].i >> bit).i);
    return total;
}

static float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t dot_bf16(const Scalar *x) {
    float total = float_from_bits((uint32_t)x[2].i);
    for (int up = 0; up < 32; up += 16)
        total = fmaf(float_from_bits((uint32_t)x[0].i << up & 0xffff0000),
                     float_from_bits((uint32_t)x[1].i << up & 0xffff0000), total);
    return (uint64_t)scalar_bitcast(TYPE_U32, TYPE_F32, (Scalar){.f = total}).i;
}

static uint64_t apply_integer(Op op, Element element, const Scalar *x) {
    uint64_t a = (uint64_t)x[0].i;
    switch (op) {
    case OP_NEG: return 0 - a;
    case OP_NOT: return ~a;
    case OP_ABS: return element_is_signed(element) && x[0].i < 0 ? 0 - a : a;
    default: break;
    }
    uint64_t b = (uint64_t)x[1].i;
    switch (op) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_DIV: return floored_quotient(element, x[0].i, x[1].i);
    case OP_MOD: return b ? a - b * floored_quotient(element, x[0].i, x[1].i) : 0;
    case OP_MIN: return is_less(element, x[0], x[1]) ? a : b;
    case OP_MAX: return is_less(element, x[0], x[1]) ? b : a;
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_DOT_I16: return dot(TYPE_I16, TYPE_I16, x);
    case OP_DOT_I8: return dot(TYPE_I8, TYPE_I8, x);
    case OP_DOT_U8_I8: return dot(TYPE_U8, TYPE_I8, x);
    case OP_DOT_BF16: return dot_bf16(x);
    case OP_SHL:
    case OP_SHR: return shift(op, element, x[0].i, b);
    default: internal_error("%s is no operator on integers", op_info(op)->spelling);
    }
}

static bool compare(Op op, Element element, Scalar a, Scalar b) {
    bool equal = element_is_float(element) ? a.f == b.f : a.i == b.i;
    if (op == OP_EQ || op == OP_NE) return equal == (op == OP_EQ);
    bool strictly = op == OP_LT || op == OP_LE ? is_less(element, a, b) : is_less(element, b, a);
    return strictly || (equal && (op == OP_LE || op == OP_GE));
}

Scalar scalar_apply(Op op, Element element, const Scalar *operands) {
    if (op >= OP_EQ && op <= OP_GE)
        return (Scalar){.i = compare(op, element, operands[0], operands[1])};
    if (element_is_float(element)) return round_to(element, apply_float(op, operands));
    return wrap(element, apply_integer(op, element, operands));
}
