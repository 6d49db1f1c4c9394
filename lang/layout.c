/* layout.c: functions that only move elements. Each is a map, so it fuses into what reads it. */
#include "lang/builtin.h"

/* Axis i of the result is axis order[i] of the tensor. */
static Value reorder_axes(Checker *c, Node *tensor, const size_t *order) {
    Shape shape = {0};
    bool moves = false;
    for (size_t axis = 0; axis < rank_of(tensor); axis++) {
        shape_add(c, &shape, size_of(tensor, order[axis]));
        moves |= order[axis] != axis;
    }
    if (!moves) return data_value(tensor);
    Nodes indices = fresh_indices(c, shape);
    Node *position[TL_MAX_RANK];
    for (size_t axis = 0; axis < shape.rank; axis++) position[order[axis]] = indices.items[axis];
    Node *element = element_at(c, tensor, position, "to_transpose");
    return data_value(ir_map(c->cx, indices.items, indices.count, element));
}

static Value move_axis(Checker *c, Node *tensor, size_t from, size_t to) {
    size_t order[TL_MAX_RANK] = {0};
    for (size_t axis = 0, next = 0; axis < rank_of(tensor); axis++) {
        next += next == from;
        order[axis] = axis == to ? from : next++;
    }
    return reorder_axes(c, tensor, order);
}

Value call_move_axis(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call, 0);
    size_t from = to_axis(c, call->arguments[1], tensor);
    return move_axis(c, tensor, from, to_axis(c, call->arguments[2], tensor));
}

Value call_transpose(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call, 0);
    size_t rank = rank_of(tensor);
    if (rank < 2) reject(c, "'transpose' needs two axes or more; x[:, new] makes a column");
    return move_axis(c, tensor, rank - 1, rank - 2);
}

Value call_permute(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call, 0);
    Value axes = call->arguments[1];
    if (axes.kind != VALUE_LIST || axes.items.count != rank_of(tensor))
        reject(c, "'permute' needs a list of all %zu axes of %s, in their new order",
               rank_of(tensor), ir_describe(c->cx, tensor->type));
    size_t order[TL_MAX_RANK] = {0};
    for (size_t i = 0; i < axes.items.count; i++) {
        order[i] = to_axis(c, axes.items.items[i], tensor);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (order[earlier] == order[i]) reject(c, "'permute' names axis %zu twice", order[i]);
    }
    return reorder_axes(c, tensor, order);
}

/* The element that lies `offset` before `indices` along one axis. */
static Node *element_before(Checker *c, Node *tensor, Nodes indices, size_t axis, Node *offset) {
    Node *position[TL_MAX_RANK];
    for (size_t i = 0; i < indices.count; i++)
        position[i] = i == axis ? index_sub(c->cx, indices.items[i], offset) : indices.items[i];
    return element_at(c, tensor, position, "part");
}

/* `low` where the index is below `limit`, else `high`. Only that side is read. */
static Node *split_at(Checker *c, Node *index, Node *limit, Node *low, Node *high) {
    if (index_proves_lt(c->cx, index, limit)) return low;
    if (index_proves_le(c->cx, limit, index)) return high;
    return IR(c->cx, OP_BRANCH, IR(c->cx, OP_LT, index, limit), low, high);
}

/* Nothing is computed, so two tensors of one storage format keep it. A list follows the other. */
static Element joined_element(Checker *c, Value a, Value b) {
    if (is_bool(c, a) && is_bool(c, b)) return TYPE_BOOL;
    bool is_alike =
        a.kind == VALUE_DATA && b.kind == VALUE_DATA && element_of(a.node) == element_of(b.node);
    return is_alike ? element_of(a.node) : common_element(c, a, b);
}

Value call_concat(Checker *c, const Call *call) {
    Value a = call->arguments[0];
    Value b = call->arguments[1];
    if (a.kind == VALUE_LIST && b.kind == VALUE_LITERAL)
        reject(c, "'concat' takes two tensors, not a list of them: concat(a, b, axis=0)");
    Element element = joined_element(c, a, b);
    Node *first = to_element(c, a, element);
    Node *second = to_element(c, b, element);
    const char *what =
        FORMAT(c, "cannot concat %s and %s", describe_value(c, a), describe_value(c, b));
    if (!is_tensor(first) || !is_tensor(second))
        reject(c, "%s: both must be tensors; [v] makes one of a number", what);
    if (rank_of(first) != rank_of(second)) reject(c, "%s: their ranks differ", what);
    size_t axis = call->arguments[2].kind == VALUE_ANY ? 0 : to_axis(c, call->arguments[2], first);
    Shape shape = shape_of(first);
    for (size_t other = 0; other < shape.rank; other++)
        if (other != axis)
            require_same_size(c, shape.sizes[other], size_of(second, other),
                              FORMAT(c, "%s along axis %zu", what, axis));
    Node *seam = shape.sizes[axis];
    shape.sizes[axis] = index_add(c->cx, seam, size_of(second, axis));
    Nodes indices = fresh_indices(c, shape);
    Node *low = element_at(c, first, indices.items, "part");
    Node *high = element_before(c, second, indices, axis, seam);
    Node *either = split_at(c, indices.items[axis], seam, low, high);
    return data_value(ir_map(c->cx, indices.items, indices.count, either));
}

static Node *to_margin(Checker *c, Value value) {
    Node *margin = read_once(c, to_index(c, value, "the width of the padding"));
    require_le(c, ir_index(c->cx, 0), margin,
               (Complaint){"cannot pad by {}; to drop elements, slice", .values = {margin}});
    return margin;
}

static Node *pad_axis(Checker *c, Node *tensor, size_t axis, Node *const *margins, Node *filler) {
    Shape shape = shape_of(tensor);
    Node *end = index_add(c->cx, margins[0], shape.sizes[axis]);
    shape.sizes[axis] = index_add(c->cx, end, margins[1]);
    Nodes indices = fresh_indices(c, shape);
    Node *element = element_before(c, tensor, indices, axis, margins[0]);
    element = split_at(c, indices.items[axis], end, element, filler);
    element = split_at(c, indices.items[axis], margins[0], filler, element);
    return ir_map(c->cx, indices.items, indices.count, element);
}

/* As in NumPy, the tensor keeps its type, and without an axis all are padded. */
Value call_pad(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call, 0);
    Node *margins[2];
    for (size_t side = 0; side < 2; side++) margins[side] = to_margin(c, call->arguments[1 + side]);
    Value value = call->arguments[4];
    Node *filler = value.kind == VALUE_ANY
                       ? ir_number(c->cx, element_of(tensor), 0)
                       : to_stored(c, value, element_of(tensor), "the padded tensor");
    if (is_tensor(filler))
        reject(c, "'pad' fills with one number, not %s", describe_value(c, value));
    filler = to_named(c, filler, "filler");
    AxisSet chosen = to_axes(c, call->arguments[3], tensor);
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        if (chosen.has[axis]) tensor = pad_axis(c, tensor, axis, margins, filler);
    return data_value(tensor);
}
