/* print_value.c: operators, constants and casts. A cast is written only where promotion or storing
 * would not do the same. */
#include "lang/printer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *form, *on_bools;
    Precedence precedence, among_bools;
} Symbol;

static const Symbol symbols[OP_COUNT] = {
    [OP_ADD] = {"$ +\n$", NULL, BINDS_SUM, 0},
    [OP_SUB] = {"$ -\n$", NULL, BINDS_SUM, 0},
    [OP_MUL] = {"$ *\n$", NULL, BINDS_PRODUCT, 0},
    [OP_DIV] = {"$ /\n$", NULL, BINDS_PRODUCT, 0},
    [OP_MOD] = {"$ %\n$", NULL, BINDS_PRODUCT, 0},
    [OP_NEG] = {"-$", NULL, BINDS_UNARY, 0},
    [OP_NOT] = {"~$", "!$", BINDS_UNARY, BINDS_UNARY},
    [OP_AND] = {"$ &\n$", "$ &&\n$", BINDS_BIT_AND, BINDS_AND},
    [OP_OR] = {"$ |\n$", "$ ||\n$", BINDS_BIT_OR, BINDS_OR},
    [OP_XOR] = {"$ ^\n$", "$ !=\n$", BINDS_BIT_XOR, BINDS_COMPARISON},
    [OP_SHL] = {"$ <<\n$", NULL, BINDS_SHIFT, 0},
    [OP_SHR] = {"$ >>\n$", NULL, BINDS_SHIFT, 0},
    [OP_EQ] = {"$ ==\n$", NULL, BINDS_COMPARISON, 0},
    [OP_NE] = {"$ !=\n$", NULL, BINDS_COMPARISON, 0},
    [OP_LT] = {"$ <\n$", NULL, BINDS_COMPARISON, 0},
    [OP_LE] = {"$ <=\n$", NULL, BINDS_COMPARISON, 0},
    [OP_GT] = {"$ >\n$", NULL, BINDS_COMPARISON, 0},
    [OP_GE] = {"$ >=\n$", NULL, BINDS_COMPARISON, 0},
};

static Phrase *element_phrase(Printer *p, Element element) {
    const char *name = element_name(element);
    if (names_get(&p->visible, name))
        cannot_print(
            p, arena_format(p->arena, "the type %s, which a parameter hides; rename that", name));
    return WORD(p, name);
}

Phrase *name_phrase(Printer *p, const char *name, const Node *variable) {
    unsigned rank = (unsigned)rank_of(variable);
    return phrase_make(p->book, (Phrase){.form = name,
                                         .precedence = BINDS_ATOM,
                                         .variable = variable,
                                         .element = element_of(variable),
                                         .rank = rank,
                                         .axes = (1U << rank) - 1});
}

Phrase *computed_phrase(Printer *p, Phrase form) {
    for (size_t i = 0; i < form.parts.count; i++) {
        const Phrase *part = form.parts.items[i];
        if (!part) return NULL;
        if (part->rank > form.rank) form.rank = part->rank;
        form.axes |= part->axes;
    }
    if (form.kind == PHRASE_PLAIN) form.kind = PHRASE_COMPUTED;
    return phrase_make(p->book, form);
}

Phrase *call_phrase(Printer *p, const char *function, Element element, Phrases arguments) {
    Text form = {.arena = p->arena};
    need_function(p, function);
    text_format(&form, "%s(", function);
    for (size_t i = 0; i < arguments.count; i++) text_add(&form, i ? ",\n$" : "$");
    text_add(&form, ")");
    return computed_phrase(p,
                           (Phrase){text_string(&form), arguments, BINDS_ATOM, .element = element,
                                    .hint = strcmp(function, "where") ? NULL : "masked"});
}

Phrase *guarded_phrase(Printer *p, PhraseKind kind, Phrase *phrase) {
    if (!phrase || !phrase->parts.count || kind == PHRASE_PLAIN) return phrase;
    return computed_phrase(p, (Phrase){"$", PARTS(phrase), phrase->precedence, .kind = kind,
                                       .element = phrase->element});
}

Phrase *cast_phrase(Printer *p, Phrase *value, Element element) {
    return computed_phrase(p, (Phrase){"$ as $", PARTS(value, element_phrase(p, element)),
                                       BINDS_CAST, BINDS_CAST, .element = element});
}

/* The fewest digits that read back as the same number. */
static const char *float_digits(Printer *p, Element element, double value) {
    if (isnan(value)) return names_get(&p->visible, "nan") ? "(0.0 / 0.0)" : "nan";
    if (isinf(value) && names_get(&p->visible, "inf"))
        return value < 0 ? "(-1.0 / 0.0)" : "(1.0 / 0.0)";
    if (isinf(value)) return value < 0 ? "-inf" : "inf";
    char *digits = NULL;
    for (int precision = 6; precision <= 17; precision++) {
        digits = arena_format(p->arena, "%.*g", precision, value);
        if (scalar_cast(element, TYPE_F64, (Scalar){.f = strtod(digits, NULL)}).f == value) break;
    }
    char *padding = strstr(digits, "e-0");
    if (padding) memmove(padding + 2, padding + 3, strlen(padding + 2));
    return strpbrk(digits, ".e") ? digits : arena_format(p->arena, "%s.0", digits);
}

/* A number, whose type is left to its context. */
static Phrase *literal_phrase(Printer *p, const Node *constant) {
    Element element = element_of(constant);
    bool is_float = element_is_float(element);
    const char *digits = is_float ? float_digits(p, element, constant->value.f)
                         : element == TYPE_U64
                             ? arena_format(p->arena, "%" PRIu64, (uint64_t)constant->value.i)
                             : arena_format(p->arena, "%" PRId64, constant->value.i);
    return phrase_make(p->book, (Phrase){.form = digits,
                                         .precedence = *digits == '-' ? BINDS_UNARY : BINDS_ATOM,
                                         .kind = PHRASE_LITERAL,
                                         .element = is_float ? TYPE_F32 : TYPE_I64});
}

static Phrase *constant_phrase(Printer *p, const Node *constant) {
    Element element = element_of(constant);
    if (element != TYPE_BOOL && element != TYPE_STRING) return literal_phrase(p, constant);
    Phrase word = element == TYPE_BOOL ? *WORD(p, constant->value.i ? "true" : "false")
                                       : *quoted_phrase(p, scalar_text(constant->value));
    word.element = element;
    return phrase_make(p->book, word);
}

/* The casts that hide an index from the algebra change no value. */
static Node *unsealed(Node *value) {
    while (value->op == OP_CAST && element_of(value) == TYPE_I64 && value->args[1]->op == OP_CAST &&
           element_of(value->args[1]) == TYPE_U64 && is_index(value->args[1]->args[1]))
        value = value->args[1]->args[1];
    return value;
}

/* A list would take the type that it is cast to at once, and skip the rounding to its own. */
static Phrase *cast_operand(Printer *p, Axes *axes, const Node *cast) {
    Phrase *operand = value_phrase(p, axes, cast->args[1]);
    return operand && operand->kind == PHRASE_LITERAL ? cast_phrase(p, operand, operand->element)
                                                      : operand;
}

/* The operand of a cast, a constant as a literal, or else the value as it is. */
static Phrase *uncast_phrase(Printer *p, Axes *axes, Node *value) {
    value = unsealed(value);
    if (value->op == OP_CONSTANT) return constant_phrase(p, value);
    return value->op == OP_CAST ? cast_operand(p, axes, value) : value_phrase(p, axes, value);
}

Phrase *stored_phrase(Printer *p, Axes *axes, Node *value) {
    Phrase *bare = uncast_phrase(p, axes, value);
    Element to = element_of(value);
    if (!bare || bare->element == to || element_is_float(to)) return bare;
    return to == TYPE_BOOL || element_is_float(bare->element) ? value_phrase(p, axes, value) : bare;
}

Phrase *index_phrase(Printer *p, Node *index) {
    Phrase *bare = uncast_phrase(p, NULL, index);
    return element_is_integer(bare->element) ? bare : value_phrase(p, NULL, index);
}

Phrase *size_phrase(Printer *p, Node *size) {
    const Node *span = map_get(&p->spans, size);
    return span ? WORD(p, slot_of(p, span)->name) : index_phrase(p, size);
}

Phrase *type_phrase(Printer *p, const Node *type) {
    Phrase *element = element_phrase(p, element_of(type));
    Phrases sizes = {0};
    for (size_t axis = 0; axis < rank_of(type); axis++)
        LIST_PUSH(p->arena, &sizes, size_phrase(p, size_of(type, axis)));
    if (!sizes.count) return element;
    return FORM(p, "Tensor<$, [$]>", element, phrase_join(p->book, ", ", sizes));
}

bool promoted_operands(Printer *p, Axes *const *axes, Node *const *values, Phrase **phrases) {
    Element element = element_of(values[0]);
    bool is_promoted = element != TYPE_BOOL && element != TYPE_STRING;
    /* Bit i of `kept` says that operand i keeps its cast. */
    for (unsigned kept = is_promoted ? 0 : 3; kept < 4; kept++) {
        for (size_t i = 0; i < 2; i++) {
            phrases[i] = (kept >> i & 1 ? value_phrase : uncast_phrase)(p, axes[i], values[i]);
            if (!phrases[i]) return false;
        }
        bool are_bools = phrases[0]->element == TYPE_BOOL && phrases[1]->element == TYPE_BOOL;
        if (kept < 3 && !are_bools && promoted_element(p->cx, phrases[0], phrases[1]) == element)
            break;
    }
    return true;
}

static Phrase *unary_operand(Printer *p, Axes *axes, Node *node) {
    Node *operand = node->args[0];
    Phrase *bare = uncast_phrase(p, axes, operand);
    if (!bare) return NULL;
    Element element = bare->element == TYPE_BOOL ? TYPE_BOOL : promoted_element(p->cx, bare, bare);
    bool makes_float = node->op >= OP_SQRT && node->op <= OP_ERF;
    if (makes_float && !element_is_float(element)) element = TYPE_F32;
    return element == element_of(operand) ? bare : value_phrase(p, axes, operand);
}

Node *negated(Context *cx, Node *condition) {
    static const Op opposites[OP_COUNT] = {[OP_EQ] = OP_NE, [OP_NE] = OP_EQ, [OP_LT] = OP_GE,
                                           [OP_LE] = OP_GT, [OP_GT] = OP_LE, [OP_GE] = OP_LT};
    Op op = condition->op;
    if (op == OP_NOT) return condition->args[0];
    /* NaN is neither below a number nor at or above it. */
    bool has_opposite =
        op == OP_EQ || op == OP_NE ||
        (op >= OP_LT && op <= OP_GE && !element_is_float(element_of(condition->args[0])));
    return has_opposite ? IR(cx, opposites[op], condition->args[0], condition->args[1])
                        : IR(cx, OP_NOT, condition);
}

/* Widening changes nothing about how an i32 compares with a small number. */
static Node *narrowed_comparison(Printer *p, Node *node) {
    if (node->op < OP_EQ || node->op > OP_GE || !is_index(node->args[0])) return node;
    Node *operands[2];
    for (size_t i = 0; i < 2; i++) {
        Node *operand = node->args[i];
        bool is_small = operand->op == OP_CONSTANT && operand->value.i == (int32_t)operand->value.i;
        if (!is_small && (operand->op != OP_CAST || element_of(operand->args[1]) != TYPE_I32))
            return node;
        operands[i] = ir_cast(p->cx, TYPE_I32, operand);
    }
    return IR(p->cx, node->op, operands[0], operands[1]);
}

static Phrase *operator_phrase(Printer *p, Axes *axes, Node *node) {
    Phrase *operands[2];
    if (node->count == 1)
        operands[0] = unary_operand(p, axes, node);
    else if (!promoted_operands(p, (Axes *[]){axes, axes}, node->args, operands))
        return NULL;
    Phrases parts = {operands, node->count, 0};
    Symbol symbol = symbols[node->op];
    if (!symbol.form) return call_phrase(p, op_info(node->op)->spelling, element_of(node), parts);
    if (symbol.on_bools && element_of(node) == TYPE_BOOL)
        symbol = (Symbol){.form = symbol.on_bools, .precedence = symbol.among_bools};
    bool chains = node->count == 2 && symbol.precedence != BINDS_COMPARISON;
    bool associates = symbol.precedence <= BINDS_AND;
    return computed_phrase(p, (Phrase){symbol.form, parts, symbol.precedence,
                                       symbol.precedence + !chains, symbol.precedence + !associates,
                                       .element = element_of(node)});
}

/* What is repeated in the side of an `if` cannot be named before it, so long ones use `where`. */
enum { WIDEST_SIDE = 40 };

static Phrase *choice_phrase(Printer *p, Axes *axes, Node *node) {
    bool is_lazy =
        node->op == OP_BRANCH || is_hidden(p, "where") || element_of(node) == TYPE_STRING;
    Phrase *list = axes ? list_phrase(p, axes, node) : NULL;
    if (list || (is_lazy && axes)) return list;
    Phrase *condition = value_phrase(p, axes, node->args[0]);
    Phrase *sides[2];
    if (!promoted_operands(p, (Axes *[]){axes, axes}, node->args + 1, sides)) return NULL;
    Element element = element_of(node);
    if (element_is_narrow(element) && element != TYPE_BOOL)
        element = promoted_element(p->cx, sides[0], sides[1]);
    if (!condition) return NULL;
    bool is_scalar = !condition->rank && !sides[0]->rank && !sides[1]->rank;
    bool is_short = sides[0]->width <= WIDEST_SIDE && sides[1]->width <= WIDEST_SIDE;
    /* An `if` of literals would take its type from whatever stands beside it. */
    bool is_open = sides[0]->kind == PHRASE_LITERAL && sides[1]->kind == PHRASE_LITERAL;
    if (!is_lazy && (is_open || !is_scalar || !is_short))
        return call_phrase(p, "where", element, PARTS(condition, sides[0], sides[1]));
    if (is_open) sides[0] = cast_phrase(p, sides[0], element);
    bool is_chain = !strncmp(sides[1]->form, "if $", 4) && sides[1]->parts.count;
    Phrases parts = PARTS(condition, guarded_phrase(p, PHRASE_SIDE, sides[0]),
                          guarded_phrase(p, is_chain ? PHRASE_CHAINED : PHRASE_SIDE, sides[1]));
    return computed_phrase(p, (Phrase){is_chain ? "if $ { $ }\nelse $" : "if $ { $ }\nelse { $ }",
                                       parts, BINDS_ATOM, .element = element, .hint = "chosen"});
}

static Phrase *variable_phrase(Printer *p, const Node *variable) {
    const Slot *slot = slot_of(p, variable);
    if (!slot) internal_error("the source printer has no name for '%s'", variable->text);
    return name_phrase(p, slot->name, variable);
}

/* Any number gives the same results. */
enum { ASSUMED_WORKERS = 8, ASSUMED_STEP = 64 };

static Phrase *dispatch(Printer *p, Axes *axes, Node *node) {
    Phrase *known = map_get(&p->spelled, node);
    if (!known && axes && is_index(node)) known = iota_phrase(p, axes, node);
    if (known) return known;
    switch (node->op) {
    case OP_CONSTANT: return constant_phrase(p, node);
    case OP_VAR: return variable_phrase(p, node);
    case OP_WORKERS: return constant_phrase(p, ir_index(p->cx, ASSUMED_WORKERS));
    case OP_CHOICE: return constant_phrase(p, ir_index(p->cx, ASSUMED_STEP));
    case OP_AT: return read_phrase(p, axes, node);
    case OP_REDUCE: return reduction_phrase(p, axes, node);
    case OP_SELECT:
    case OP_BRANCH: return choice_phrase(p, axes, node);
    case OP_CAST: return cast_phrase(p, cast_operand(p, axes, node), element_of(node));
    case OP_BITCAST:
        return call_phrase(
            p, "bitcast", element_of(node),
            PARTS(value_phrase(p, axes, node->args[1]), element_phrase(p, element_of(node))));
    default: break;
    }
    if (op_info(node->op)->kind != KIND_ELEMENTWISE)
        internal_error("the source printer met '%s'", op_info(node->op)->spelling);
    bool denies = node->op == OP_NOT && element_of(node) == TYPE_BOOL;
    Node *shorter =
        denies ? negated(p->cx, node->args[0]) : narrowed_comparison(p, with_span_ends(p, node));
    return shorter == node ? operator_phrase(p, axes, node) : value_phrase(p, axes, shorter);
}

Phrase *value_phrase(Printer *p, Axes *axes, Node *value) {
    NodeMap *done = axes ? &axes->done : &p->scalars;
    void *known = map_get(done, value);
    if (known) return known == done ? NULL : known;
    Phrase *phrase = dispatch(p, axes, unsealed(value));
    if (phrase && phrase->element != element_of(value))
        phrase = cast_phrase(p, phrase, element_of(value));
    if (phrase && phrase->new_axes > 1 && axes && op_info(value->op)->kind == KIND_ELEMENTWISE) {
        Phrase *other = spread_afterwards(p, axes, value);
        if (other && other->new_axes < phrase->new_axes) phrase = other;
    }
    map_put(p->cx, done, value, phrase ? (void *)phrase : done);
    return phrase;
}
