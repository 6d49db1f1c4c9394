/* list.c: a list, such as [[1, 2], [3, 4]], as a tensor. Tensors in it are stacked. */
#include "lang/checker.h"
#include "lang/host.h"

Shape list_shape(Checker *c, Value list) {
    Shape shape = {0};
    for (; list.kind == VALUE_LIST; list = list.items.items[0]) {
        if (!list.items.count) reject(c, "an empty list has no type; write zeros([0])");
        shape_add(c, &shape, ir_index(c->cx, (int64_t)list.items.count));
    }
    Shape item = list.kind == VALUE_LITERAL ? (Shape){0} : shape_of(to_data(c, list));
    for (size_t axis = 0; axis < item.rank; axis++) shape_add(c, &shape, item.sizes[axis]);
    return shape;
}

/* The items of nested lists in row-major order. */
static void flatten_list(Checker *c, Value value, Values *leaves) {
    if (value.kind == VALUE_LIST) {
        if (!value.items.count) reject(c, "an empty list has no type; write zeros([0])");
        for (size_t i = 0; i < value.items.count; i++)
            flatten_list(c, value.items.items[i], leaves);
        return;
    }
    if (leaves->count == MAX_LIST_ELEMENTS)
        reject(c, "a list holds at most %d numbers or tensors", MAX_LIST_ELEMENTS);
    LIST_PUSH(&c->cx->arena, leaves,
              value.kind == VALUE_LITERAL ? value : data_value(to_data(c, value)));
}

Value list_sample(Checker *c, Value list) {
    Values leaves = {0};
    flatten_list(c, list, &leaves);
    for (size_t i = 0; i < leaves.count; i++) reject_string(c, leaves.items[i]);
    Value widest = leaves.items[0];
    for (size_t i = 1; i < leaves.count; i++) {
        Value leaf = leaves.items[i];
        if (widest.kind == VALUE_LITERAL && leaf.kind == VALUE_LITERAL)
            widest.literal.is_float |= leaf.literal.is_float;
        else if (widest.kind != leaf.kind || element_of(widest.node) != element_of(leaf.node))
            widest = data_value(ir_number(c->cx, common_element(c, widest, leaf), 0));
    }
    return widest;
}

typedef struct {
    Checker *c;
    Element element;
    Shape shape;
    Nodes indices;
} Stack;

/* Finds the item by bisection. */
static Node *choose_item(Context *cx, Node *index, Node *const *items, size_t first, size_t end) {
    if (end - first == 1) return items[first];
    size_t middle = (first + end) / 2;
    Node *is_low = IR(cx, OP_LT, index, ir_index(cx, (int64_t)middle));
    Node *low = choose_item(cx, index, items, first, middle);
    Node *high = choose_item(cx, index, items, middle, end);
    return IR(cx, OP_SELECT, is_low, low, high);
}

/* The element of a value that must fill the axes from `axis` on. */
static Node *stacked_element(const Stack *stack, Value value, size_t axis) {
    Checker *c = stack->c;
    const char *what = "the rows of this list differ in length";
    if (value.kind != VALUE_LIST) {
        Node *item = to_element(c, value, stack->element);
        if (axis + rank_of(item) != stack->shape.rank) reject(c, "%s", what);
        for (size_t i = 0; i < rank_of(item); i++)
            require_same_size(c, stack->shape.sizes[axis + i], size_of(item, i), what);
        return element_at(c, item, stack->indices.items + axis, "row");
    }
    if (axis == stack->shape.rank) reject(c, "%s", what);
    Node *length = ir_index(c->cx, (int64_t)value.items.count);
    require_same_size(c, stack->shape.sizes[axis], length, what);
    Nodes items = {0};
    for (size_t i = 0; i < value.items.count; i++)
        nodes_push(c->cx, &items, stacked_element(stack, value.items.items[i], axis + 1));
    return choose_item(c->cx, stack->indices.items[axis], items.items, 0, items.count);
}

Node *list_as(Checker *c, Value list, Element element) {
    flatten_list(c, list, &(Values){0}); /* for its limits */
    Stack stack = {.c = c, .element = element, .shape = list_shape(c, list)};
    stack.indices = fresh_indices(c, stack.shape);
    Node *item = stacked_element(&stack, list, 0);
    return ir_map(c->cx, stack.indices.items, stack.indices.count, item);
}
