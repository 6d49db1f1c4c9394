#include "backends/tensix/spell.h"

#include "backends/tensix/range.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Below this, terms can be added in any order within 32 bits. */
#define LARGEST_NARROW 0x1p27

typedef enum { LOOSEST, SUM, PRODUCT, TIGHTEST } Precedence;

typedef struct {
    Speller *speller;
    bool is_wide; /* compute in 64 bits */
} Expression;

typedef struct {
    int64_t factor;
    const char *text; /* null for the constant */
    bool is_address;
} Term;
typedef LIST(Term) Terms;

const char *cpp_identifier(Context *cx, const char *text) {
    Text name = {.arena = &cx->arena};
    if (!isalpha((unsigned char)*text)) text_add(&name, "v");
    for (; *text; text++) {
        if (isalnum((unsigned char)*text))
            text_append(&name, text, 1);
        else if (text[1] && text_string(&name)[name.length - 1] != '_')
            text_add(&name, "_");
    }
    return text_string(&name);
}

const char *cpp_string(Context *cx, const char *text) {
    Text out = {.arena = &cx->arena};
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        text_format(&out, *c < ' ' || *c > '~' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
    return arena_format(&cx->arena, "\"%s\"", text_string(&out));
}

/* Of the well-formed UTF-8 character that starts here, or 0. */
static size_t character_length(const unsigned char *c) {
    size_t length = *c < 0x80   ? 1
                    : *c < 0xc2 ? 0
                    : *c < 0xe0 ? 2
                    : *c < 0xf0 ? 3
                    : *c < 0xf5 ? 4
                                : 0;
    for (size_t i = 1; i < length; i++)
        if ((c[i] & 0xc0) != 0x80) return 0;
    return length;
}

const char *json_string(Context *cx, const char *text) {
    Text out = {.arena = &cx->arena};
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        size_t length = character_length(c);
        if (length == 0 || *c < ' ' || *c == '"' || *c == '\\')
            text_format(&out, "\\u%04x", length ? *c : 0xfffd);
        else
            text_append(&out, (const char *)c, length);
        c += length ? length : 1;
    }
    return arena_format(&cx->arena, "\"%s\"", text_string(&out));
}

const char *citation(Context *cx, Loc loc) {
    if (!loc.source) return NULL;
    const char *slash = strrchr(loc.source->path, '/');
    char *text = arena_format(&cx->arena, "%s:%u", slash ? slash + 1 : loc.source->path, loc.line);
    for (char *c = text; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '\\' || *c == '?') *c = '_';
    return text;
}

void reserve_name(Speller *speller, const char *name) {
    Arena *arena = &speller->cx->arena;
    bool *is_taken = arena_alloc(arena, sizeof *is_taken);
    *is_taken = true;
    names_put(arena, &speller->taken, name, is_taken);
    LIST_PUSH(arena, &speller->declared, is_taken);
}

static bool is_taken(const Speller *speller, const char *name) {
    const bool *flag = names_get(&speller->taken, name);
    return flag && *flag;
}

const char *cpp_declare(Speller *speller, const Node *variable, const char *suffix) {
    Context *cx = speller->cx;
    const char *stem = cpp_identifier(cx, variable->text);
    char *name = arena_format(&cx->arena, "%s%s", stem, suffix);
    for (int i = 2; is_taken(speller, name); i++)
        name = arena_format(&cx->arena, "%s%d%s", stem, i, suffix);
    reserve_name(speller, name);
    map_put(cx, &speller->names, variable, name);
    return name;
}

void close_scope(Speller *speller, size_t mark) {
    while (speller->declared.count > mark)
        *speller->declared.items[--speller->declared.count] = false;
}

const char *integer_type(Context *cx, Node *value) {
    return range_is_within(cx, value, INT32_MIN, INT32_MAX) ? "int32_t" : "int64_t";
}

static const char *spell_within(const Expression *e, Node *value, Precedence around);

static const char *bracketed(const Expression *e, const char *text, bool needed) {
    return needed ? arena_format(&e->speller->cx->arena, "(%s)", text) : text;
}

static void collect_terms(const Expression *e, Node *value, int64_t factor, Terms *terms) {
    int64_t product = 0;
    bool is_linear = is_index(value) && value->count == 2;
    for (size_t i = 0; is_linear && value->op == OP_MUL && i < 2; i++) {
        if (value->args[i]->op != OP_CONSTANT ||
            __builtin_mul_overflow(factor, value->args[i]->value.i, &product))
            continue;
        collect_terms(e, value->args[1 - i], product, terms);
        return;
    }
    if (is_linear && (value->op == OP_ADD || value->op == OP_SUB) && factor != INT64_MIN) {
        collect_terms(e, value->args[0], factor, terms);
        collect_terms(e, value->args[1], value->op == OP_SUB ? -factor : factor, terms);
    } else if (value->op == OP_CONSTANT &&
               !__builtin_mul_overflow(factor, value->value.i, &product)) {
        LIST_PUSH(&e->speller->cx->arena, terms, (Term){.factor = product});
    } else {
        Term term = {factor, spell_within(e, value, PRODUCT), value->op == OP_INVOKE};
        LIST_PUSH(&e->speller->cx->arena, terms, term);
    }
}

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* An order that does not depend on how the IR came to be. */
static int compare_terms(const void *first, const void *second) {
    const Term *a = first;
    const Term *b = second;
    if (a->is_address != b->is_address) return a->is_address ? -1 : 1;
    if ((a->factor < 0) != (b->factor < 0)) return a->factor < 0 ? 1 : -1;
    if (!a->text != !b->text) return a->text ? -1 : 1;
    if (a->factor != b->factor) return magnitude(a->factor) > magnitude(b->factor) ? -1 : 1;
    return a->text ? strcmp(a->text, b->text) : 0;
}

static const char *spell_sum(const Expression *e, Node *value, Precedence around) {
    Terms terms = {0};
    collect_terms(e, value, 1, &terms);
    qsort(terms.items, terms.count, sizeof *terms.items, compare_terms);
    Text out = {.arena = &e->speller->cx->arena};
    for (size_t i = 0; i < terms.count; i++) {
        const Term *term = &terms.items[i];
        text_add(&out, term->factor < 0 ? i ? " - " : "-" : i ? " + " : "");
        if (term->text) text_add(&out, term->text);
        if (!term->text || magnitude(term->factor) != 1)
            text_format(&out, "%s%" PRIu64, term->text ? " * " : "", magnitude(term->factor));
    }
    bool is_product = terms.count == 1 && terms.items[0].factor > 0;
    return bracketed(e, text_string(&out), around > (is_product ? PRODUCT : SUM));
}

static const char *spell_call(const Expression *e, const char *name, const Node *value) {
    Arena *arena = &e->speller->cx->arena;
    const char **operands = (const char **)arena_array(arena, value->count + 1, sizeof *operands);
    for (size_t i = 0; i < value->count; i++)
        operands[i] = value->op == OP_INVOKE ? cpp_expression(e->speller, value->args[i])
                                             : spell_within(e, value->args[i], LOOSEST);
    bool swaps =
        (value->op == OP_MIN || value->op == OP_MAX) && strcmp(operands[0], operands[1]) < 0;
    Text out = {.arena = arena};
    for (size_t i = 0; i < value->count; i++)
        text_format(&out, "%s%s", i ? ", " : "", operands[i ^ swaps]);
    e->speller->uses_integers |= value->op != OP_INVOKE;
    return arena_format(arena, "%s(%s)", name, text_string(&out));
}

static const char *spell_infix(const Expression *e, const Node *value, Precedence around) {
    static const char *const signs[OP_COUNT] = {
        [OP_ADD] = "+", [OP_SUB] = "-", [OP_MUL] = "*", [OP_DIV] = "/", [OP_MOD] = "%",
        [OP_AND] = "&", [OP_OR] = "|",  [OP_XOR] = "^", [OP_EQ] = "==", [OP_NE] = "!=",
        [OP_LT] = "<",  [OP_LE] = "<=", [OP_GT] = ">",  [OP_GE] = ">="};
    Context *cx = e->speller->cx;
    const char *sign = signs[value->op];
    if (!sign) {
        not_supported(cx, value->loc, "'%s' in a kernel's scalar code",
                      op_info(value->op)->spelling);
        return "";
    }
    bool is_product = strchr("*/%", *sign);
    bool is_comparison = strchr("=!<>", *sign);
    if (element_of(value) == TYPE_BOOL && !is_comparison)
        sign = value->op == OP_AND ? "&&" : value->op == OP_OR ? "||" : "!=";
    Precedence inner = is_comparison ? SUM : TIGHTEST;
    bool is_quotient = is_product && value->op != OP_MUL;
    const char *a = spell_within(e, value->args[0], is_quotient ? PRODUCT : inner);
    const char *b = spell_within(e, value->args[1], inner);
    bool swaps = value->op == OP_MUL && strcmp(a, b) > 0;
    const char *text = arena_format(&cx->arena, "%s %s %s", swaps ? b : a, sign, swaps ? a : b);
    return bracketed(e, text, around > (is_product ? PRODUCT : LOOSEST));
}

static const char *spell_constant(const Expression *e, const Node *value) {
    Arena *arena = &e->speller->cx->arena;
    if (element_of(value) == TYPE_BOOL) return value->value.i ? "true" : "false";
    if (!element_is_float(element_of(value)))
        return value->value.i == INT64_MIN
                   ? "INT64_MIN"
                   : bracketed(e, arena_format(arena, "%" PRId64, value->value.i),
                               value->value.i < 0);
    float number = (float)value->value.f;
    uint32_t bits = 0x7fc00000;
    if (!__builtin_isnan(number)) memcpy(&bits, &number, sizeof bits);
    memcpy(&number, &bits, sizeof bits);
    return arena_format(arena, "0x%08" PRIx32 " /* %g */", bits, number);
}

static const char *spell_operation(const Expression *e, Node *value, Precedence around) {
    Context *cx = e->speller->cx;
    switch (value->op) {
    case OP_CAST: return spell_within(e, value->args[1], around);
    case OP_MIN: return spell_call(e, "tlc::min", value);
    case OP_MAX: return spell_call(e, "tlc::max", value);
    case OP_ABS: return spell_call(e, "tlc::abs", value);
    case OP_NEG:
    case OP_NOT: {
        const char *sign = value->op == OP_NEG ? "-" : element_of(value) == TYPE_BOOL ? "!" : "~";
        return arena_format(&cx->arena, "(%s%s)", sign, spell_within(e, value->args[0], TIGHTEST));
    }
    case OP_SELECT: {
        const char *condition = spell_within(e, value->args[0], TIGHTEST);
        const char *chosen = spell_within(e, value->args[1], SUM);
        return arena_format(&cx->arena, "(%s ? %s : %s)", condition, chosen,
                            spell_within(e, value->args[2], SUM));
    }
    case OP_DIV:
    case OP_MOD:
        if (range_of(cx, value->args[0]).low < 0 || range_of(cx, value->args[1]).low < 1)
            return spell_call(e, value->op == OP_DIV ? "tlc::floor_div" : "tlc::floor_mod", value);
        return spell_infix(e, value, around);
    default: {
        bool is_scaled = value->op == OP_MUL &&
                         (value->args[0]->op == OP_CONSTANT || value->args[1]->op == OP_CONSTANT);
        bool is_sum = is_index(value) && (value->op == OP_ADD || value->op == OP_SUB || is_scaled);
        return is_sum ? spell_sum(e, value, around) : spell_infix(e, value, around);
    }
    }
}

static const char *spell_within(const Expression *e, Node *value, Precedence around) {
    Arena *arena = &e->speller->cx->arena;
    if (value->op == OP_CONSTANT) return spell_constant(e, value);
    if (value->op == OP_INVOKE) return spell_call(e, value->text, value);
    if (value->op == OP_VAR) {
        const char *name = map_get(&e->speller->names, value);
        if (!name)
            not_supported(e->speller->cx, value->loc, "using '%s' in this kernel", value->text);
        return e->is_wide ? arena_format(arena, "int64_t(%s)", name ? name : "") : name ? name : "";
    }
    Element element = element_of(value);
    if (element == TYPE_BOOL && value->op == OP_CAST)
        return arena_format(arena, "bool(%s)", spell_operation(e, value, LOOSEST));
    if (element == TYPE_I64 || !element_is_integer(element))
        return spell_operation(e, value, around);
    return arena_format(arena, "int64_t(%sint%d_t(%s))", element_is_signed(element) ? "" : "u",
                        8 * element_bytes(element), spell_operation(e, value, LOOSEST));
}

static bool needs_64_bits(Context *cx, Node *value) {
    if (op_info(value->op)->kind != KIND_ELEMENTWISE) return false;
    for (size_t i = value->op == OP_CAST; i < value->count; i++)
        if (needs_64_bits(cx, value->args[i])) return true;
    return element_is_integer(element_of(value)) &&
           !range_is_within(cx, value, -LARGEST_NARROW, LARGEST_NARROW);
}

const char *cpp_expression(Speller *speller, Node *value) {
    bool is_address = ir_contains(speller->cx, value, OP_INVOKE);
    Expression e = {speller, !is_address && needs_64_bits(speller->cx, value)};
    return spell_within(&e, value, LOOSEST);
}
