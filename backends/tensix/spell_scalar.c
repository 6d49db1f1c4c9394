/* spell_scalar.c: scalar expressions in C++. An i64 is an int32_t where its range allows, and a
 * narrow float is a float. What C++ defines otherwise is a call into tlc_scalars.hpp. */
#include "backends/tensix/range.h"
#include "backends/tensix/spell.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT(speller, ...) arena_format(&(speller)->cx->arena, __VA_ARGS__)

typedef enum { LOOSEST, SUM, PRODUCT, TIGHTEST } Precedence;

typedef struct {
    int64_t factor;
    Node *value; /* null for the constant */
    const char *text;
} Term;
typedef LIST(Term) Terms;

static const char *spell(Speller *s, Node *value, Precedence around);

static bool is_wide(Context *cx, Node *value) {
    return is_index(value) && !range_is_within(cx, value, INT32_MIN, INT32_MAX);
}

static const char *type_name(Element element, bool is_wide_index) {
    switch (element) {
    case TYPE_BOOL: return "bool";
    case TYPE_I64: return is_wide_index ? "int64_t" : "int32_t";
    case TYPE_U32: return "uint32_t";
    case TYPE_U64: return "uint64_t";
    case TYPE_F64: return "double";
    default: return element_is_float(element) ? "float" : "int32_t";
    }
}

const char *scalar_type(Context *cx, Node *value) {
    return type_name(element_of(value), is_wide(cx, value));
}

const char *cpp_element(Context *cx, Element element) {
    return arena_format(&cx->arena, "tlc::%s%s", element_name(element),
                        element == TYPE_BOOL ? "ean" : "");
}

static bool has_wide_operand(Context *cx, const Node *value) {
    for (size_t i = 0; i < value->count; i++)
        if (is_wide(cx, value->args[i])) return true;
    return false;
}

static const char *bracketed(Speller *s, const char *text, bool needed) {
    return needed ? FORMAT(s, "(%s)", text) : text;
}

static const char *widened(Speller *s, Node *value, Precedence around) {
    return is_wide(s->cx, value) ? spell(s, value, around)
                                 : FORMAT(s, "int64_t(%s)", spell(s, value, LOOSEST));
}

/* Sums of indices. */

static void collect_terms(Context *cx, Node *value, int64_t factor, Terms *terms) {
    int64_t product = 0;
    bool is_linear = is_index(value) && value->count == 2;
    for (size_t i = 0; is_linear && value->op == OP_MUL && i < 2; i++) {
        if (value->args[i]->op != OP_CONSTANT ||
            __builtin_mul_overflow(factor, value->args[i]->value.i, &product))
            continue;
        collect_terms(cx, value->args[1 - i], product, terms);
        return;
    }
    if (is_linear && (value->op == OP_ADD || value->op == OP_SUB) && factor != INT64_MIN) {
        collect_terms(cx, value->args[0], factor, terms);
        collect_terms(cx, value->args[1], value->op == OP_SUB ? -factor : factor, terms);
    } else if (value->op == OP_CONSTANT &&
               !__builtin_mul_overflow(factor, value->value.i, &product)) {
        if (product) LIST_PUSH(&cx->arena, terms, (Term){.factor = product});
    } else {
        LIST_PUSH(&cx->arena, terms, (Term){.factor = factor, .value = value});
    }
}

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* An order that does not depend on how the IR came to be. */
static int compare_terms(const void *first, const void *second) {
    const Term *a = first;
    const Term *b = second;
    if ((a->factor < 0) != (b->factor < 0)) return a->factor < 0 ? 1 : -1;
    if (!a->text != !b->text) return a->text ? -1 : 1;
    if (a->text && is_address(a->value) != is_address(b->value))
        return is_address(a->value) ? -1 : 1;
    if (a->factor != b->factor) return magnitude(a->factor) > magnitude(b->factor) ? -1 : 1;
    return a->text ? strcmp(a->text, b->text) : 0;
}

static const char *spell_sum(Speller *s, Node *value, Precedence around) {
    Terms terms = {0};
    collect_terms(s->cx, value, 1, &terms);
    if (terms.count == 0) return "0";
    double reach = 0;
    for (size_t i = 0; i < terms.count; i++) {
        Range range = terms.items[i].value ? range_of(s->cx, terms.items[i].value) : (Range){1, 1};
        reach += fabs((double)terms.items[i].factor) * fmax(-range.low, range.high);
    }
    for (Term *term = terms.items; term < terms.items + terms.count; term++)
        if (term->value)
            term->text = (reach > INT32_MAX ? widened : spell)(s, term->value, PRODUCT);
    qsort(terms.items, terms.count, sizeof *terms.items, compare_terms);
    Text out = {.arena = &s->cx->arena};
    for (size_t i = 0; i < terms.count; i++) {
        const Term *term = &terms.items[i];
        bool is_negated = i == 0 && term->factor < 0;
        text_add(&out, is_negated ? "-" : i == 0 ? "" : term->factor < 0 ? " - " : " + ");
        /* A minus would bind to a quotient's dividend, which must not be negative. */
        if (term->text)
            text_add(&out, bracketed(s, term->text, is_negated && term->value->count > 1));
        if (!term->text || magnitude(term->factor) != 1)
            text_format(&out, "%s%" PRIu64, term->text ? " * " : "", magnitude(term->factor));
    }
    bool is_product = terms.count == 1 && terms.items[0].factor > 0;
    return bracketed(s, text_string(&out), around > (is_product ? PRODUCT : SUM));
}

/* Calls and operators. */

static const char *spell_call(Speller *s, const char *name, const Node *value) {
    Text out = {.arena = &s->cx->arena};
    const char *first = spell(s, value->args[0], LOOSEST);
    const char *second = value->count > 1 ? spell(s, value->args[1], LOOSEST) : NULL;
    bool swaps = second && (value->op == OP_MIN || value->op == OP_MAX) && is_index(value) &&
                 strcmp(first, second) < 0;
    text_format(&out, "%s(%s", name, swaps ? second : first);
    if (second) text_format(&out, ", %s", swaps ? first : second);
    text_add(&out, ")");
    return text_string(&out);
}

static const char *spell_helper(Speller *s, Node *value) {
    bool needs_64_bits = is_wide(s->cx, value) || has_wide_operand(s->cx, value);
    s->uses_scalars = true;
    return spell_call(s,
                      FORMAT(s, "tlc::%s<%s>", op_info(value->op)->spelling,
                             type_name(element_of(value), needs_64_bits)),
                      value);
}

static const char *spell_infix(Speller *s, Node *value, Precedence around) {
    static const char *const signs[OP_COUNT] = {
        [OP_ADD] = "+", [OP_SUB] = "-", [OP_MUL] = "*",  [OP_DIV] = "/",
        [OP_MOD] = "%", [OP_AND] = "&", [OP_OR] = "|",   [OP_XOR] = "^",
        [OP_EQ] = "==", [OP_NE] = "!=", [OP_LT] = "<",   [OP_LE] = "<=",
        [OP_GT] = ">",  [OP_GE] = ">=", [OP_SHL] = "<<", [OP_SHR] = ">>"};
    Op op = value->op;
    const char *sign = signs[op];
    bool is_product = op == OP_MUL || op == OP_DIV || op == OP_MOD;
    bool is_sum = op == OP_ADD || op == OP_SUB;
    bool is_comparison = op >= OP_EQ && op <= OP_GE;
    if (element_of(value) == TYPE_BOOL && !is_comparison)
        sign = op == OP_AND ? "&&" : op == OP_OR ? "||" : "!=";
    Precedence right = is_comparison ? SUM : is_sum ? PRODUCT : TIGHTEST;
    Precedence left = is_sum ? SUM : is_product && op != OP_MUL ? PRODUCT : right;
    bool widens = is_wide(s->cx, value) && !has_wide_operand(s->cx, value);
    const char *a = (widens ? widened : spell)(s, value->args[0], left);
    const char *b = spell(s, value->args[1], right);
    bool swaps = op == OP_MUL && strcmp(a, b) > 0;
    const char *text = FORMAT(s, "%s %s %s", swaps ? b : a, sign, swaps ? a : b);
    return bracketed(s, text, around > (is_product ? PRODUCT : is_sum ? SUM : LOOSEST));
}

static const char *spell_quotient(Speller *s, Node *value, Precedence around) {
    const Node *divisor = value->args[1];
    if (range_of(s->cx, value->args[0]).low >= 0 && range_of(s->cx, value->args[1]).low >= 1)
        return spell_infix(s, value, around);
    int64_t power = divisor->op == OP_CONSTANT ? divisor->value.i : 0;
    if (power <= 0 || power > INT32_MAX || (power & (power - 1)) != 0)
        return spell_helper(s, value);
    const char *dividend = spell(s, value->args[0], TIGHTEST);
    return bracketed(s,
                     value->op == OP_DIV
                         ? FORMAT(s, "%s >> %d", dividend, __builtin_ctzll((uint64_t)power))
                         : FORMAT(s, "%s & %" PRId64, dividend, power - 1),
                     around > LOOSEST);
}

static const char *spell_prefix(Speller *s, const char *sign, Node *value, Precedence around) {
    bool widens = is_wide(s->cx, value);
    return bracketed(
        s, FORMAT(s, "%s%s", sign, (widens ? widened : spell)(s, value->args[0], TIGHTEST)),
        *sign == '-' && around > SUM);
}

static const char *spell_integer_operation(Speller *s, Node *value, Precedence around) {
    Op op = value->op;
    Element element = element_of(value);
    if (op == OP_DIV || op == OP_MOD) return spell_quotient(s, value, around);
    if (op == OP_NOT) return spell_prefix(s, element == TYPE_BOOL ? "!" : "~", value, around);
    if (op == OP_SHL || op == OP_SHR) {
        bool is_defined = range_is_within(s->cx, value->args[1], 0, 31) &&
                          (op == OP_SHR || !element_is_signed(element));
        return is_defined ? spell_infix(s, value, around) : spell_helper(s, value);
    }
    bool is_arithmetic = op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_NEG;
    if (op == OP_MIN || op == OP_MAX || op == OP_ABS ||
        (is_arithmetic && element_is_signed(element) && may_overflow(s->cx, value)))
        return spell_helper(s, value);
    if (op == OP_NEG) return spell_prefix(s, "-", value, around);
    bool is_scaled =
        op == OP_MUL && (value->args[0]->op == OP_CONSTANT || value->args[1]->op == OP_CONSTANT);
    bool is_sum = is_index(value) && (op == OP_ADD || op == OP_SUB || is_scaled);
    return is_sum ? spell_sum(s, value, around) : spell_infix(s, value, around);
}

static const char *spell_float_operation(Speller *s, Node *value, Precedence around) {
    Op op = value->op;
    if (op == OP_NEG) return spell_prefix(s, "-", value, around);
    if (op == OP_MIN || op == OP_MAX || op == OP_MOD) return spell_helper(s, value);
    if (op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_DIV)
        return spell_infix(s, value, around);
    const char *name = op == OP_ABS ? "fabs" : op == OP_ROUND ? "rint" : op_info(op)->spelling;
    return spell_call(
        s, FORMAT(s, "__builtin_%s%s", name, element_of(value) == TYPE_F64 ? "" : "f"), value);
}

static const char *spell_cast(Speller *s, Node *value, Precedence around) {
    Context *cx = s->cx;
    Node *operand = value->args[1];
    Element to = element_of(value);
    Element from = element_of(operand);
    if (element_is_block_float(to)) to = TYPE_F32;
    bool rounds = element_is_narrow_float(to) && from != TYPE_BOOL;
    if (value->op == OP_BITCAST || rounds || (element_is_float(from) && element_is_integer(to))) {
        s->uses_scalars = true;
        const char *text = spell(s, operand, LOOSEST);
        if (value->op == OP_CAST) return FORMAT(s, "tlc::cast<%s>(%s)", cpp_element(cx, to), text);
        return FORMAT(s, "tlc::bitcast<%s, %s>(%s)", cpp_element(cx, to),
                      cpp_element(cx, element_is_block_float(from) ? TYPE_F32 : from), text);
    }
    const char *type = scalar_type(cx, value);
    if (element_is_integer(to) && element_is_narrow(to))
        type = FORMAT(s, "%sint%d_t", element_is_signed(to) ? "" : "u", 8 * element_bytes(to));
    /* An i64 that could be an int32_t may be spelled as either. */
    if (!strcmp(type, scalar_type(cx, operand)) && from != TYPE_I64)
        return spell(s, operand, around);
    return FORMAT(s, "%s(%s)", type, spell(s, operand, LOOSEST));
}

static const char *spell_float(Speller *s, const Node *value) {
    double number = value->value.f;
    bool is_double = element_of(value) == TYPE_F64;
    const char *suffix = is_double ? "" : "f";
    if (isnan(number)) return FORMAT(s, "__builtin_nan%s(\"\")", suffix);
    if (isinf(number)) return FORMAT(s, "%s__builtin_inf%s()", number < 0 ? "-" : "", suffix);
    const char *text = NULL;
    for (int digits = 6; !text || (is_double ? strtod(text, NULL) : strtof(text, NULL)) != number;)
        text = FORMAT(s, "%.*g", digits++, number);
    return FORMAT(s, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", suffix);
}

static const char *spell_constant(Speller *s, const Node *value, Precedence around) {
    Element element = element_of(value);
    int64_t number = value->value.i;
    if (element == TYPE_BOOL) return number ? "true" : "false";
    if (element == TYPE_U32 || element == TYPE_U64)
        return FORMAT(s, "%" PRIu64 "U%s", (uint64_t)number, element == TYPE_U64 ? "LL" : "");
    if (!element_is_float(element) && (number == INT64_MIN || number == INT32_MIN))
        return number == INT64_MIN ? "INT64_MIN" : "INT32_MIN";
    const char *text =
        element_is_float(element) ? spell_float(s, value) : FORMAT(s, "%" PRId64, number);
    return bracketed(s, text, *text == '-' && around > SUM);
}

/* Metalium takes a float as its bits. */
static const char *spell_bits(Speller *s, Node *value) {
    if (value->op != OP_CONSTANT) {
        s->uses_scalars = true;
        return FORMAT(s, "tlc::bits(%s)", spell(s, value, LOOSEST));
    }
    float number = (float)value->value.f;
    uint32_t bits = 0x7fc00000;
    if (!isnan(number)) memcpy(&bits, &number, sizeof bits);
    memcpy(&number, &bits, sizeof bits);
    return FORMAT(s, "0x%08" PRIx32 " /* %g */", bits, number);
}

const char *cpp_call(Speller *s, const Node *call) {
    Text out = {.arena = &s->cx->arena};
    size_t first = call->count > 0 && call->args[0]->op == OP_SCALAR;
    bool takes_bits = strncmp(call->text, "tlc::", strlen("tlc::")) != 0;
    for (size_t i = first; i < call->count; i++) {
        Node *argument = call->args[i];
        bool is_bits = takes_bits && !is_tensor(argument) && element_is_float(element_of(argument));
        text_format(&out, "%s%s", i > first ? ", " : "",
                    is_bits ? spell_bits(s, argument) : spell(s, argument, LOOSEST));
    }
    return FORMAT(s, "%s(%s)", call->text, text_string(&out));
}

static const char *spell_choice(Speller *s, Node *value, Precedence around) {
    const char *condition = spell(s, value->args[0], SUM);
    const char *chosen = spell(s, value->args[1], SUM);
    const char *other = spell(s, value->args[2], SUM);
    return bracketed(s, FORMAT(s, "%s ? %s : %s", condition, chosen, other), around > LOOSEST);
}

static const char *spell(Speller *s, Node *value, Precedence around) {
    Op op = value->op;
    if (op == OP_VAR && map_get(&s->names, value)) return map_get(&s->names, value);
    if (op == OP_CONSTANT && element_of(value) != TYPE_STRING)
        return spell_constant(s, value, around);
    if (op == OP_INVOKE) return cpp_call(s, value);
    if (op == OP_COORDINATES) return FORMAT(s, "tlc::Grid<%" PRId64 ">()", value->value.i);
    if (op_info(op)->kind != KIND_ELEMENTWISE || is_tensor(value)) {
        cannot(s->cx, value->loc, "use '%s' in a kernel's scalar code",
               op == OP_VAR ? value->text : op_info(op)->spelling);
        return "";
    }
    if (op == OP_CAST || op == OP_BITCAST) return spell_cast(s, value, around);
    if (op == OP_SELECT || op == OP_BRANCH) return spell_choice(s, value, around);
    if (op >= OP_EQ && op <= OP_GE) return spell_infix(s, value, around);
    return element_is_float(element_of(value)) ? spell_float_operation(s, value, around)
                                               : spell_integer_operation(s, value, around);
}

const char *cpp_expression(Speller *speller, Node *value) { return spell(speller, value, LOOSEST); }
const char *cpp_operand(Speller *speller, Node *value) { return spell(speller, value, SUM); }
