/* convert.c: between element types: promotion, storing, `as`, and giving literals a type. */
#include "lang/flow.h"
#include "lang/host.h"

static bool is_float_value(Value value) {
    return value.kind == VALUE_LITERAL ? value.literal.is_float
                                       : element_is_float(element_of(value.node));
}

/* Data or a literal that promotes as `value` does. */
static Value to_operand(Checker *c, Value value) {
    reject_string(c, value);
    if (value.choice) return is_float_value(value) ? float_literal(0) : integer_literal(0);
    if (value.kind == VALUE_LIST) return list_sample(c, value);
    return value.kind == VALUE_LITERAL ? value : data_value(to_data(c, value));
}

bool is_bool(Checker *c, Value value) {
    if (value.kind == VALUE_LIST) value = list_sample(c, value);
    return value.kind == VALUE_DATA && element_of(value.node) == TYPE_BOOL;
}

static Element wider(Element a, Element b) {
    if (element_is_float(a) != element_is_float(b)) return element_is_float(a) ? a : b;
    if (a == TYPE_BOOL || b == TYPE_BOOL) return a == TYPE_BOOL ? b : a;
    if (element_bytes(a) != element_bytes(b)) return element_bytes(a) > element_bytes(b) ? a : b;
    return element_is_signed(a) ? a : b;
}

static Element computed_in(Element element) {
    if (element != TYPE_BOOL && !element_is_narrow(element)) return element;
    return element_is_float(element) ? TYPE_F32 : TYPE_I32;
}

Element common_element(Checker *c, Value a, Value b) {
    a = to_operand(c, a);
    b = to_operand(c, b);
    if (a.kind == VALUE_DATA && b.kind == VALUE_DATA)
        return computed_in(wider(element_of(a.node), element_of(b.node)));
    bool is_float = is_float_value(a) || is_float_value(b);
    if (a.kind == b.kind) return is_float ? TYPE_F32 : TYPE_I64;
    Element element = computed_in(element_of(a.kind == VALUE_DATA ? a.node : b.node));
    return is_float && !element_is_float(element) ? TYPE_F32 : element;
}

Element common_float(Checker *c, Value a, Value b) {
    Element element = common_element(c, a, b);
    return element_is_float(element) ? element : TYPE_F32;
}

Node *to_data(Checker *c, Value value) {
    switch (value.kind) {
    case VALUE_DATA: return value.node;
    case VALUE_LITERAL:
        return literal_as(c, value.literal, value.literal.is_float ? TYPE_F32 : TYPE_I64);
    case VALUE_LIST: {
        Value sample = list_sample(c, value);
        bool is_typed = sample.kind == VALUE_DATA;
        return list_as(c, value,
                       is_typed ? element_of(sample.node) : common_element(c, sample, sample));
    }
    case VALUE_STRING: return ir_text(c->cx, value.node->text);
    case VALUE_SPAN:
        reject(c, "'%s' is a span, not a number; use its .start, .end or .len", value.node->text);
    case VALUE_TUPLE:
        reject(c, "this is %s, not one value; unpack them with const (a, b) = ...",
               describe_value(c, value));
    case VALUE_STRUCT:
        reject(c, "expected a number or a tensor, not %s; use one of its fields",
               describe_value(c, value));
    case VALUE_BUFFER:
        reject(c, "'%s' is a buffer; take a block of it, as in with p = wait(%s) { ... }",
               value.node->text, value.node->text);
    case VALUE_SEMAPHORE:
    case VALUE_NOTHING:
    case VALUE_TYPE:
    case VALUE_ANY: break;
    }
    reject(c, "expected a value, not %s", describe_value(c, value));
}

Node *to_element(Checker *c, Value value, Element element) {
    if (element == TYPE_STRING || is_string(value)) return to_string(c, value, element);
    if (value.kind == VALUE_LITERAL) return literal_as(c, value.literal, element);
    if (value.kind == VALUE_LIST) return list_as(c, value, element);
    if (value.choice) {
        Node *taken = to_element(c, value.choice->sides[1], element);
        Node *otherwise = to_element(c, value.choice->sides[0], element);
        return choose(c, value.choice->condition, taken, otherwise, value.choice->is_lazy);
    }
    return ir_cast(c->cx, element, to_data(c, value));
}

Node *to_index(Checker *c, Value value, const char *what) {
    Node *node = to_data(c, value);
    if (is_tensor(node) || !element_is_integer(element_of(node)))
        reject(c, "%s must be an integer, not %s", what, describe_value(c, value));
    return index_simplify(c->cx, ir_cast(c->cx, TYPE_I64, node));
}

int64_t to_known_integer(Checker *c, Value value, const char *what) {
    Node *index = to_index(c, value, what);
    if (index->op != OP_CONSTANT) reject(c, "%s must be known at compile time", what);
    return index->value.i;
}

Node *to_bool(Checker *c, Value value, const char *what) {
    Node *node = to_data(c, value);
    if (element_of(node) != TYPE_BOOL)
        reject(c, "%s must be bool, not %s; compare it with 0", what, describe_value(c, value));
    return node;
}

Node *to_stored(Checker *c, Value value, Element element, const char *what) {
    if (element == TYPE_STRING || is_string(value)) return to_string(c, value, element);
    Value operand = to_operand(c, value);
    if (element == TYPE_BOOL ? !is_bool(c, operand)
                             : is_float_value(operand) && !element_is_float(element))
        reject(c, "%s holds %s, but this is %s; convert it with 'as %s'", what,
               element_name(element), describe_value(c, operand), element_name(element));
    return to_element(c, value, element);
}

/* Under `as`, a literal overflows a storage format as any other value does. */
static Node *rounded_literal(Checker *c, Literal literal, Element element) {
    Scalar exact = literal_as(c, literal, TYPE_F64)->value;
    return ir_constant(c->cx, element, scalar_cast(element, TYPE_F64, exact));
}

/* And it wraps or saturates to an integer, from the widest type of its own kind. */
static Node *wrapped_literal(Checker *c, Literal literal, Element element) {
    Element widest = literal.is_float              ? TYPE_F64
                     : literal.integer > INT64_MAX ? TYPE_U64
                                                   : TYPE_I64;
    return ir_cast(c->cx, element, literal_as(c, literal, widest));
}

typedef Node *LiteralRule(Checker *c, Literal literal, Element element);

static Value convert_literals(Checker *c, Value value, Element element, LiteralRule *rule) {
    if (value.kind == VALUE_LITERAL) return data_value(rule(c, value.literal, element));
    if (value.kind != VALUE_LIST) return value;
    Values items = {0};
    for (size_t i = 0; i < value.items.count; i++)
        LIST_PUSH(&c->cx->arena, &items, convert_literals(c, value.items.items[i], element, rule));
    value.items = items;
    return value;
}

/* A shape may also hold spans and `_`. */
static bool has_only_numbers(Value value) {
    if (value.kind != VALUE_LIST)
        return value.kind == VALUE_LITERAL || (value.kind == VALUE_DATA && !is_string(value));
    for (size_t i = 0; i < value.items.count; i++)
        if (!has_only_numbers(value.items.items[i])) return false;
    return value.items.count;
}

Value without_context(Checker *c, Value value) {
    if (value.kind == VALUE_DATA || !has_only_numbers(value)) return value;
    Value sample = to_operand(c, value);
    return convert_literals(c, value, common_element(c, sample, sample), literal_as);
}

static bool has_only_literals(Value value) {
    for (size_t i = 0; value.kind == VALUE_LIST && i < value.items.count; i++)
        if (!has_only_literals(value.items.items[i])) return false;
    return value.kind == VALUE_LIST || value.kind == VALUE_LITERAL;
}

Node *cast_explicitly(Checker *c, Value value, Element element) {
    if (element == TYPE_STRING || is_string(value)) return to_string(c, value, element);
    if (element_is_narrow_float(element))
        value = convert_literals(c, value, element, rounded_literal);
    if (element_is_float(element)) return to_element(c, value, element);
    if (has_only_literals(value)) value = convert_literals(c, value, element, wrapped_literal);
    Node *node = to_data(c, value);
    if (element == TYPE_BOOL && element_of(node) != TYPE_BOOL)
        return apply_binary(c, OP_NE, value, integer_literal(0)).node;
    return ir_cast(c->cx, element, node);
}
