/* convert.c: between element types: promotion, storing, `as`, and giving literals a type. */
#include "lang/checker.h"

static bool is_float_value(Value value) {
    return value.kind == VALUE_LITERAL ? value.literal.is_float
                                       : element_is_float(element_of(value.node));
}

/* Lists become tensors; literals stay as they are. */
static Value to_operand(Checker *c, Value value) {
    return value.kind == VALUE_LITERAL ? value : data_value(to_data(c, value));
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

/* The items of nested lists in row-major order. Every list must match `shape`. */
static void flatten_list(Checker *c, Value value, Shape shape, size_t axis, Values *leaves) {
    bool is_list = value.kind == VALUE_LIST;
    if (is_list != (axis < shape.rank) ||
        (is_list && !is_integer_constant(shape.sizes[axis], (int64_t)value.items.count)))
        reject(c, "the rows of this list differ in length");
    for (size_t i = 0; is_list && i < value.items.count; i++)
        flatten_list(c, value.items.items[i], shape, axis + 1, leaves);
    if (is_list) return;
    if (value.kind != VALUE_LITERAL && is_tensor(to_data(c, value)))
        unsupported(c, "a list of tensors");
    if (leaves->count == MAX_LIST_ELEMENTS)
        reject(c, "a list holds at most %d numbers", MAX_LIST_ELEMENTS);
    LIST_PUSH(&c->cx->arena, leaves, value);
}

static Node *select_leaf(Checker *c, Node *position, Values leaves, size_t first, size_t end,
                         Element element) {
    if (end - first == 1) return to_element(c, leaves.items[first], element);
    size_t middle = (first + end) / 2;
    Node *is_low = IR(c->cx, OP_LT, position, ir_index(c->cx, (int64_t)middle));
    Node *low = select_leaf(c, position, leaves, first, middle, element);
    Node *high = select_leaf(c, position, leaves, middle, end, element);
    return IR(c->cx, OP_SELECT, is_low, low, high);
}

static Values list_leaves(Checker *c, Value list, Shape *shape) {
    for (Value row = list; row.kind == VALUE_LIST; row = row.items.items[0]) {
        if (!row.items.count) reject(c, "an empty list has no type; write zeros([0])");
        shape_add(c, shape, ir_index(c->cx, (int64_t)row.items.count));
    }
    Values leaves = {0};
    flatten_list(c, list, *shape, 0, &leaves);
    return leaves;
}

/* A list is a map that finds each element by bisection. */
static Node *list_as(Checker *c, Value list, Element element) {
    Shape shape = {0};
    Values leaves = list_leaves(c, list, &shape);
    Nodes indices = fresh_indices(c, shape);
    Node *position = index_flatten(c->cx, shape_type(c, element, shape), indices.items);
    Node *leaf = select_leaf(c, position, leaves, 0, leaves.count, element);
    return ir_map(c->cx, indices.items, indices.count, leaf);
}

static Element list_element(Checker *c, Value list) {
    Shape shape = {0};
    Values leaves = list_leaves(c, list, &shape);
    Value widest = leaves.items[0];
    for (size_t i = 1; i < leaves.count; i++) {
        Value leaf = leaves.items[i];
        if (widest.kind == VALUE_LITERAL && leaf.kind == VALUE_LITERAL)
            widest.literal.is_float |= leaf.literal.is_float;
        else if (widest.kind != leaf.kind || widest.node->type != leaf.node->type)
            widest = data_value(ir_number(c->cx, common_element(c, widest, leaf), 0));
    }
    return widest.kind == VALUE_DATA ? element_of(widest.node) : common_element(c, widest, widest);
}

Node *to_data(Checker *c, Value value) {
    switch (value.kind) {
    case VALUE_DATA: return value.node;
    case VALUE_LITERAL:
        return literal_as(c, value.literal, value.literal.is_float ? TYPE_F32 : TYPE_I64);
    case VALUE_LIST: return list_as(c, value, list_element(c, value));
    case VALUE_STRING: unsupported(c, "strings, other than as assert's message");
    case VALUE_SPAN:
        reject(c, "'%s' is a span, not a number; use its .start, .end or .len", value.node->text);
    case VALUE_TUPLE:
        reject(c, "this is %s, not one value; unpack them with const (a, b) = ...",
               describe_value(c, value));
    case VALUE_NOTHING:
    case VALUE_TYPE:
    case VALUE_ANY: break;
    }
    reject(c, "expected a value, not %s", describe_value(c, value));
}

Node *to_element(Checker *c, Value value, Element element) {
    if (value.kind == VALUE_LITERAL) return literal_as(c, value.literal, element);
    if (value.kind == VALUE_LIST) return list_as(c, value, element);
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
    Value operand = to_operand(c, value);
    bool is_bool = operand.kind == VALUE_DATA && element_of(operand.node) == TYPE_BOOL;
    if (element == TYPE_BOOL ? !is_bool : is_float_value(operand) && !element_is_float(element))
        reject(c, "%s holds %s, but this is %s; convert it with 'as %s'", what,
               element_name(element), describe_value(c, operand), element_name(element));
    return to_element(c, value, element);
}

Node *cast_explicitly(Checker *c, Value value, Element element) {
    if (element_is_float(element)) return to_element(c, value, element);
    if (value.kind == VALUE_LITERAL) {
        Element widest = value.literal.integer > INT64_MAX ? TYPE_U64 : TYPE_I64;
        value =
            data_value(literal_as(c, value.literal, value.literal.is_float ? TYPE_F64 : widest));
    }
    Node *node = to_data(c, value);
    if (element == TYPE_BOOL && element_of(node) != TYPE_BOOL)
        return apply_binary(c, OP_NE, value, integer_literal(0)).node;
    return ir_cast(c->cx, element, node);
}
