/* shape.c: making sizes agree, broadcasting, and reading one element of any tensor value. */
#include "lang/flow.h"
#include "lang/kernel.h"

Shape shape_of(const Node *node) {
    Shape shape = {.rank = rank_of(node)};
    for (size_t axis = 0; axis < shape.rank; axis++) shape.sizes[axis] = size_of(node, axis);
    return shape;
}

void shape_add(Checker *c, Shape *shape, Node *size) {
    if (shape->rank == TL_MAX_RANK) reject(c, "a tensor has at most %d axes", TL_MAX_RANK);
    shape->sizes[shape->rank++] = size;
}

/* Whether the sizes that are known make more bytes than an index can count. */
static bool is_too_large(Element element, Shape shape) {
    int64_t bytes = element_bytes(element);
    bool overflows = false;
    for (size_t axis = 0; axis < shape.rank; axis++) {
        const Node *size = shape.sizes[axis];
        if (size->op != OP_CONSTANT) continue;
        if (size->value.i <= 0) return false;
        overflows |= __builtin_mul_overflow(bytes, size->value.i, &bytes);
    }
    return overflows;
}

Node *shape_type(Checker *c, Element element, Shape shape) {
    if (shape.rank && element == TYPE_STRING) reject(c, "a tensor cannot hold strings");
    if (is_too_large(element, shape))
        reject(c, "%s has too many elements: a tensor takes fewer than 2**63 bytes",
               ir_describe(c->cx, type_tensor(c->cx, element, shape.sizes, shape.rank)));
    return shape.rank ? type_tensor(c->cx, element, shape.sizes, shape.rank)
                      : type_scalar(c->cx, element);
}

Shape common_shape(Checker *c, Shape a, Shape b) {
    Shape shape = {0};
    for (size_t back = a.rank > b.rank ? a.rank : b.rank; back; back--) {
        Node *left = back <= a.rank ? a.sizes[a.rank - back] : NULL;
        Node *right = back <= b.rank ? b.sizes[b.rank - back] : NULL;
        shape_add(c, &shape, !left || (right && is_integer_constant(left, 1)) ? right : left);
    }
    return shape;
}

Nodes fresh_indices(Checker *c, Shape shape) {
    return ir_indices_for(c->cx, shape_type(c, TYPE_BOOL, shape));
}

typedef struct {
    Checker *c;
    Node *const *indices;
    const char *name;
    NodeMap done;
} Reader;

static Node *read_broadcast(Reader *reader, Node *tensor) {
    Node *source = ir_last(tensor);
    Shape shape = shape_of(source);
    Node *const *indices = reader->indices + (rank_of(tensor) - shape.rank);
    Node *inner[TL_MAX_RANK];
    for (size_t axis = 0; axis < shape.rank; axis++) {
        bool is_stretched = is_integer_constant(shape.sizes[axis], 1);
        inner[axis] = is_stretched ? ir_index(reader->c->cx, 0) : indices[axis];
    }
    return element_at(reader->c, source, inner, reader->name);
}

/* A tensor that depends on open indices cannot be a variable, so the read goes inside it. */
static Node *read_element(Reader *reader, Node *tensor) {
    Checker *c = reader->c;
    if (!tensor->type || !is_tensor(tensor)) return tensor;
    Node *element = map_get(&reader->done, tensor);
    if (element) return element;
    bool is_open = must_stay_inline(c, tensor) || in_mover(c);
    if (is_open && tensor->op == OP_MAP) {
        element = ir_map_element(c->cx, tensor, reader->indices);
    } else if (is_open && tensor->op == OP_BROADCAST) {
        element = read_broadcast(reader, tensor);
    } else if (is_open && op_info(tensor->op)->kind == KIND_ELEMENTWISE) {
        Nodes operands = {0};
        for (size_t i = 0; i < tensor->count; i++)
            nodes_push(c->cx, &operands, read_element(reader, tensor->args[i]));
        element = ir_list(c->cx, tensor->op, operands);
    } else {
        element = ir_at(c->cx, to_variable(c, tensor, reader->name), reader->indices);
    }
    limit_depth(c, element);
    map_put(c->cx, &reader->done, tensor, element);
    return element;
}

Node *element_at(Checker *c, Node *tensor, Node *const *indices, const char *name) {
    return read_element(&(Reader){.c = c, .indices = indices, .name = name}, tensor);
}

Node *with_sizes(Checker *c, Node *tensor, Shape shape) {
    if (shape_type(c, element_of(tensor), shape) == tensor->type) return tensor;
    Nodes indices = fresh_indices(c, shape);
    return ir_map(c->cx, indices.items, shape.rank, element_at(c, tensor, indices.items, "same"));
}

Node *fit_shape(Checker *c, Node *value, Shape shape, const char *what) {
    Shape own = shape_of(value);
    if (own.rank != shape.rank)
        reject(c, "%s: the ranks %zu and %zu differ", what, shape.rank, own.rank);
    if (value->type == shape_type(c, element_of(value), shape)) return value;
    for (size_t axis = 0; axis < shape.rank; axis++)
        require_same_size(c, shape.sizes[axis], own.sizes[axis], what);
    return with_sizes(c, value, shape);
}

Node *broadcast_shape(Checker *c, Node *value, Shape shape, const char *what) {
    Shape needed = shape_of(value);
    if (needed.rank > shape.rank) return fit_shape(c, value, shape, what);
    for (size_t axis = 0; axis < needed.rank; axis++) {
        if (!is_integer_constant(needed.sizes[axis], 1))
            needed.sizes[axis] = shape.sizes[shape.rank - needed.rank + axis];
    }
    value = fit_shape(c, value, needed, what);
    Node *type = shape_type(c, element_of(value), shape);
    return value->type == type ? value : IR(c->cx, OP_BROADCAST, type, value);
}
