/* list.c: a list, such as [[1, 2], [3, 4]], as a tensor. */
#include "lang/checker.h"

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
Node *list_as(Checker *c, Value list, Element element) {
    Shape shape = {0};
    Values leaves = list_leaves(c, list, &shape);
    Nodes indices = fresh_indices(c, shape);
    Node *position = index_flatten(c->cx, shape_type(c, element, shape), indices.items);
    Node *leaf = select_leaf(c, position, leaves, 0, leaves.count, element);
    return ir_map(c->cx, indices.items, indices.count, leaf);
}

Shape list_shape(Checker *c, Value list) {
    Shape shape = {0};
    list_leaves(c, list, &shape);
    return shape;
}

Value list_sample(Checker *c, Value list) {
    Values leaves = list_leaves(c, list, &(Shape){0});
    Value widest = leaves.items[0];
    for (size_t i = 1; i < leaves.count; i++) {
        Value leaf = leaves.items[i];
        if (widest.kind == VALUE_LITERAL && leaf.kind == VALUE_LITERAL)
            widest.literal.is_float |= leaf.literal.is_float;
        else if (widest.kind != leaf.kind || widest.node->type != leaf.node->type)
            widest = data_value(ir_number(c->cx, common_element(c, widest, leaf), 0));
    }
    return widest;
}
