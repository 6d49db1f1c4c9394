/* scalars.c: constants and operators on one element, in C that has no undefined behaviour. */
#include "backends/c/emitter.h"
#include "backends/c/spelling.h"
#include "runtime/cpu.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *symbol;
    Binding binding;
} operators[OP_COUNT] = {
    [OP_ADD] = {"+", BINDS_SUM},        [OP_SUB] = {"-", BINDS_SUM},
    [OP_MUL] = {"*", BINDS_PRODUCT},    [OP_DIV] = {"/", BINDS_PRODUCT},
    [OP_MOD] = {"%", BINDS_PRODUCT},    [OP_AND] = {"&", BINDS_BITWISE},
    [OP_OR] = {"|", BINDS_BITWISE},     [OP_XOR] = {"^", BINDS_BITWISE},
    [OP_SHL] = {"<<", BINDS_SHIFT},     [OP_SHR] = {">>", BINDS_SHIFT},
    [OP_EQ] = {"==", BINDS_COMPARISON}, [OP_NE] = {"!=", BINDS_COMPARISON},
    [OP_LT] = {"<", BINDS_COMPARISON},  [OP_LE] = {"<=", BINDS_COMPARISON},
    [OP_GT] = {">", BINDS_COMPARISON},  [OP_GE] = {">=", BINDS_COMPARISON},
};

const char *operator_symbol(Op op) { return operators[op].symbol; }

Element integer_element(int bytes, bool is_signed) {
    return (Element)((is_signed ? TYPE_I8 : TYPE_U8) + __builtin_ctz(bytes));
}

const char *dtype_initializer(Emitter *e, tl_dtype dtype) {
    static const char *const codes[] = {[TL_INT] = "TL_INT",
                                        [TL_UINT] = "TL_UINT",
                                        [TL_FLOAT] = "TL_FLOAT",
                                        [TL_BFLOAT] = "TL_BFLOAT",
                                        [TL_BOOL] = "TL_BOOL",
                                        [TL_STRING] = "TL_STRING",
                                        [TL_FLOAT8_E4M3] = "TL_FLOAT8_E4M3",
                                        [TL_FLOAT8_E5M2] = "TL_FLOAT8_E5M2"};
    return FORMAT(e, "{%s, %d, %d}", codes[dtype.code], dtype.bits, dtype.lanes);
}

const char *bracketed(Emitter *e, Expression x, Binding least) {
    return x.binding >= least ? x.text : FORMAT(e, "(%s)", x.text);
}

Expression spell_call(Emitter *e, const char *function, const Expression *arguments, size_t count) {
    Text call = {.arena = &e->cx->arena};
    text_format(&call, "%s(", function);
    for (size_t i = 0; i < count; i++) text_format(&call, "%s%s", i ? ", " : "", arguments[i].text);
    text_add(&call, ")");
    return primary(text_string(&call));
}

static Expression prefixed(Emitter *e, const char *prefix, Expression x) {
    Binding least = *prefix == '-' && *x.text == '-' ? BINDS_PRIMARY : BINDS_UNARY;
    return (Expression){.text = FORMAT(e, "%s%s", prefix, bracketed(e, x, least)),
                        .binding = BINDS_UNARY};
}

static Expression converted(Emitter *e, Element element, Expression x) {
    return prefixed(e, FORMAT(e, "(%s)", c_scalar_type(element)), x);
}

static Expression infix(Emitter *e, const char *symbol, Binding binding, const Expression *x) {
    /* Beyond what the grammar needs, brackets go where compilers and readers ask for them. */
    Binding left = binding;
    Binding right = binding + 1;
    if (binding == BINDS_SHIFT || binding == BINDS_BITWISE) left = right = BINDS_UNARY;
    if (binding == BINDS_COMPARISON) left = *x[0].text == '!' ? BINDS_PRIMARY : right;
    if (binding == BINDS_OR) right = BINDS_COMPARISON;
    if (binding == BINDS_OR && x[0].binding == BINDS_AND) left = BINDS_COMPARISON;
    const char *text =
        FORMAT(e, "%s %s %s", bracketed(e, x[0], left), symbol, bracketed(e, x[1], right));
    return (Expression){.text = text, .binding = binding};
}

/* Calls a helper with the parameters a, b, c, first defining it if need be. */
static Expression call_helper(Emitter *e, Operation o, const char *body, const Expression *x) {
    const char *name = o.from == o.to
                           ? FORMAT(e, "tl_%s_%s", op_info(o.op)->spelling, element_name(o.to))
                           : FORMAT(e, "tl_%s_%s_to_%s", op_info(o.op)->spelling,
                                    element_name(o.from), element_name(o.to));
    name = name_for_cpu(e, name);
    if (!need_helper(e, name)) {
        Text code = {.arena = &e->cx->arena};
        text_format(&code, "TL_INLINE %s %s(", c_scalar_type(o.to), name);
        for (size_t i = 0; i < o.arity; i++)
            text_format(&code, "%s%s %c", i ? ", " : "", c_scalar_type(o.from), (int)('a' + i));
        text_format(&code, ") {\n%s}\n", body);
        define_helper(e, name, e->noted.count,
                      (Helper){.is_scalar = true, .native = text_string(&code)});
    }
    return spell_call(e, name, x, o.arity);
}

static Expression call_formula(Emitter *e, Operation o, const char *formula, const Expression *x) {
    return call_helper(e, o, FORMAT(e, "    return %s;\n", formula), x);
}

static Expression spell_bitcast(Emitter *e, Operation o, const Expression *x) {
    if (!strcmp(c_scalar_type(o.from), c_scalar_type(o.to))) return x[0];
    if (element_bytes(o.to) < 4 || element_is_float(o.from) == element_is_float(o.to))
        return converted(e, o.to, x[0]);
    const char *body =
        FORMAT(e, "    %s r;\n    memcpy(&r, &a, sizeof r);\n    return r;\n", c_scalar_type(o.to));
    return call_helper(e, o, body, x);
}

static Expression spell_cast(Emitter *e, Operation o, const Expression *x) {
    if (o.from == o.to) return x[0];
    if (o.to == TYPE_BOOL)
        return infix(e, "!=", BINDS_COMPARISON, (Expression[]){x[0], primary("0")});
    if (o.from != TYPE_F16 && o.to != TYPE_F16) return converted(e, o.to, x[0]);

    const char *half = dtype_initializer(e, element_dtype(TYPE_F16));
    const char *body =
        o.from == TYPE_F16
            ? FORMAT(e, "    return (float)tl_element_get((tl_dtype)%s, &a, 0);\n", half)
            : FORMAT(
                  e,
                  "    uint16_t r;\n    tl_element_set((tl_dtype)%s, &r, 0, a);\n    return r;\n",
                  half);
    return call_helper(e, o, with_half_instruction(e, o, 0, body), x);
}

/* Signed overflow is undefined, so these go through the unsigned type. */
static Expression spell_wrapping(Emitter *e, Operation o, const Expression *x) {
    const char *type = c_scalar_type(o.to);
    if (o.op == OP_NEG) return call_formula(e, o, FORMAT(e, "(%s)(0 - (u%s)a)", type, type), x);
    if (o.op == OP_ABS)
        return call_formula(e, o, FORMAT(e, "a < 0 ? (%s)(0 - (u%s)a) : a", type, type), x);
    const char *symbol = operator_symbol(o.op);
    return call_formula(e, o, FORMAT(e, "(%s)((u%s)a %s (u%s)b)", type, type, symbol, type), x);
}

static bool must_wrap(Operation o) {
    if (!element_is_signed(o.from)) return false;
    bool may_overflow = o.op == OP_ADD || o.op == OP_SUB || o.op == OP_MUL || o.op == OP_NEG;
    return o.op == OP_SHL || o.op == OP_ABS || (may_overflow && !o.cannot_overflow);
}

static Expression spell_infix(Emitter *e, Operation o, const Expression *x) {
    if (o.from == TYPE_BOOL && o.op == OP_AND) return infix(e, "&&", BINDS_AND, x);
    if (o.from == TYPE_BOOL && o.op == OP_OR) return infix(e, "||", BINDS_OR, x);
    if (o.from == TYPE_BOOL && o.op == OP_XOR) return infix(e, "!=", BINDS_COMPARISON, x);
    bool widen = x[0].is_int && (x[1].is_int || o.op == OP_SHR);
    Expression operands[] = {widen ? converted(e, TYPE_I64, x[0]) : x[0], x[1]};
    return infix(e, operators[o.op].symbol, operators[o.op].binding, operands);
}

static Expression call_libm(Emitter *e, const char *name, Operation o, const Expression *x) {
    return spell_call(e, FORMAT(e, "%s%s", name, o.from == TYPE_F32 ? "f" : ""), x, o.arity);
}

static Expression spell_fma(Emitter *e, Operation o, const Expression *x) {
    const char *body = FORMAT(e,
                              "#if %s || defined(__ARM_FEATURE_FMA) || defined(FP_FAST_FMA)\n"
                              "    return fma%s(a, b, c);\n#else\n    return a * b + c;\n#endif\n",
                              when_cpu_has(e, TL_CPU_FMA), o.from == TYPE_F32 ? "f" : "");
    return call_helper(e, o, body, x);
}

Expression spell_scalar(Emitter *e, Operation o, const Expression *x) {
    if (must_wrap(o)) return spell_wrapping(e, o, x);
    if (operator_symbol(o.op)) return spell_infix(e, o, x);
    Expression first = x[0].is_int ? converted(e, TYPE_I64, x[0]) : x[0];
    switch (o.op) {
    case OP_NEG: return prefixed(e, "-", first);
    case OP_NOT: return prefixed(e, o.from == TYPE_BOOL ? "!" : "~", first);
    case OP_ABS: return element_is_float(o.from) ? call_libm(e, "fabs", o, x) : x[0];
    case OP_MIN: return call_formula(e, o, "a < b ? a : b", x);
    case OP_MAX: return call_formula(e, o, "a > b ? a : b", x);
    case OP_SELECT:
        return (Expression){FORMAT(e, "%s ? %s : %s", bracketed(e, x[0], BINDS_OR),
                                   bracketed(e, x[1], BINDS_OR), bracketed(e, x[2], BINDS_OR)),
                            BINDS_CONDITIONAL, x[1].is_int && x[2].is_int};
    case OP_CAST: return spell_cast(e, o, x);
    case OP_BITCAST: return spell_bitcast(e, o, x);
    case OP_FMA: return spell_fma(e, o, x);
    case OP_DOT_I16:
    case OP_DOT_I8:
    case OP_DOT_BF16:
    case OP_DOT_U8_I8: return call_helper(e, o, plain_dot(e, o.op), x);
    case OP_ROUND: return call_libm(e, "rint", o, x);
    default: return call_libm(e, op_info(o.op)->spelling, o, x);
    }
}

static Expression literal(const char *text) {
    return (Expression){.text = text, .binding = *text == '-' ? BINDS_UNARY : BINDS_PRIMARY};
}

/* The fewest digits that read back as the same number. */
static Expression spell_finite(Emitter *e, Element element, double value) {
    enum { MOST_DIGITS = 17 };
    const char *suffix = element == TYPE_F32 ? "f" : "";
    if (value == trunc(value) && fabs(value) < 1e9)
        return literal(FORMAT(e, "%.1f%s", value, suffix));
    const char *text = "";
    for (int digits = 1; digits <= MOST_DIGITS; digits++) {
        text = FORMAT(e, "%.*g", digits, value);
        if ((element == TYPE_F32 ? strtof(text, NULL) : strtod(text, NULL)) == value) break;
    }
    return literal(FORMAT(e, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", suffix));
}

static Expression spell_float(Emitter *e, Element element, Scalar value) {
    Element plain = integer_element(element_bytes(element), false);
    int64_t bits = scalar_bitcast(plain, element, value).i;
    Expression hexadecimal = primary(FORMAT(e, "0x%" PRIx64, (uint64_t)bits));
    if (element_is_narrow(element)) return hexadecimal;
    if (isfinite(value.f)) return spell_finite(e, element, value.f);
    if (isnan(value.f) && bits != scalar_bitcast(plain, element, (Scalar){.f = NAN}).i)
        return spell_bitcast(
            e, (Operation){.op = OP_BITCAST, .from = plain, .to = element, .arity = 1},
            &hexadecimal);
    Expression special = primary(isnan(value.f) ? "NAN" : "INFINITY");
    if (element == TYPE_F64) special = converted(e, element, special);
    return value.f < 0 ? prefixed(e, "-", special) : special;
}

Expression spell_constant(Emitter *e, Element element, Scalar value) {
    if (element == TYPE_STRING) return primary(c_string_literal(&e->cx->arena, scalar_text(value)));
    if (element_is_float(element)) return spell_float(e, element, value);
    if (element == TYPE_BOOL) return primary(value.i ? "true" : "false");
    if (element == TYPE_U32) return primary(FORMAT(e, "%" PRId64 "u", value.i));
    if (element == TYPE_U64) return primary(FORMAT(e, "UINT64_C(%" PRIu64 ")", (uint64_t)value.i));
    if (value.i == INT64_MIN) return primary("INT64_MIN");
    Expression number =
        literal(value.i == INT32_MIN ? "INT32_MIN" : FORMAT(e, "%" PRId64, value.i));
    number.is_int = element == TYPE_I64 && value.i >= INT32_MIN && value.i <= INT32_MAX;
    return number;
}
