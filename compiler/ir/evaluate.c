#include "compiler/ir/evaluate.h"

#include "compiler/ir/races.h"
#include "compiler/ir/rewrite.h"
#include "runtime/tensor.h"

#include <inttypes.h>

void machine_fail(Machine *m, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!m->failed)
        diag_add(&m->cx->diagnostics, SEVERITY_ERROR, m->statement->loc, format, arguments);
    va_end(arguments);
    m->failed = true;
}

Array *machine_allocated(Machine *m, Array *array) {
    if (!array) machine_fail(m, "there is not enough memory for this tensor");
    return array;
}

Shape evaluate_shape(Machine *m, const Node *tensor) {
    Shape shape = {.rank = rank_of(tensor)};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = evaluate_index(m, size_of(tensor, axis));
        if (shape.sizes[axis] < 0)
            machine_fail(m, "a tensor cannot have the size %" PRId64, shape.sizes[axis]);
    }
    return shape;
}

static Scalar load(Machine *m, Array *array, int64_t position) {
    if (m->failed || position < 0) return (Scalar){0};
    if (array->watch) races_read(m, array, position);
    if (array->newer) array = machine_allocated(m, array_holder(array, &position));
    return array ? scalar_load(array->element, array->data, position) : (Scalar){0};
}

static void fail_out_of_range(Machine *m, int64_t index, const Node *tensor, int64_t size) {
    machine_fail(m, "index %" PRId64 " is out of range for '%s', whose size there is %" PRId64,
                 index, tensor->text, size);
}

static Scalar evaluate_at(Machine *m, const Node *node) {
    Array *array = m->slots[node->args[0]->id].array;
    int64_t position = 0;
    for (size_t axis = 0; !m->failed && axis + 1 < node->count; axis++) {
        int64_t index = evaluate_index(m, node->args[axis + 1]);
        int64_t size = array->shape.sizes[axis];
        if ((index < 0 || index >= size) && !(m->is_in_memory && index == 0))
            fail_out_of_range(m, index, node->args[0], size);
        else
            position = position * size + index;
    }
    return m->failed || array->count ? load(m, array, position) : (Scalar){0};
}

int64_t evaluate_access(Machine *m, const Node *access, int64_t lane) {
    bool is_load = access->op == OP_LOAD;
    const Node *tensor = access->args[is_load];
    int64_t lanes = lanes_of(is_load ? access : access->args[2]);
    int64_t count = access->count == 4 ? evaluate_index(m, access->args[3]) : lanes;
    if (lanes && (count < 1 || count > lanes))
        machine_fail(m, "a vector of %" PRId64 " lanes cannot use %" PRId64, lanes, count);
    if (m->failed || (lanes && lane >= count)) return -1;
    int64_t position = evaluate_index(m, access->args[1 + is_load]) + (lanes ? lane : 0);
    int64_t size = m->slots[tensor->id].array->count;
    if (is_load && position == 0 && size == 0) return -1;
    if (position < 0 || position >= size) fail_out_of_range(m, position, tensor, size);
    return m->failed ? -1 : position;
}

static void set_index(Machine *m, const Node *over, int64_t value) {
    m->slots[over->args[0]->id].scalar.i = value;
    m->epoch++;
}

/* Float sums are taken in f64, so the interpreter is the more accurate side of a comparison. */
static Element accumulator_for(Op combine, Element element) {
    return combine == OP_ADD && element_is_float(element) ? TYPE_F64 : element;
}

static Scalar reduce_from(Machine *m, const Node *node, size_t level, Scalar total) {
    Op combine = (Op)node->value.i;
    if (level + 1 == node->count) {
        Scalar operands[] = {total, evaluate(m, ir_last(node), 0)};
        return scalar_apply(combine, accumulator_for(combine, element_of(node)), operands);
    }
    int64_t end = evaluate_index(m, range_end(node->args[level]->args[0]));
    for (int64_t i = 0; i < end && !m->failed; i++) {
        set_index(m, node->args[level], i);
        total = reduce_from(m, node, level + 1, total);
    }
    return total;
}

static Scalar evaluate_reduce(Machine *m, const Node *node) {
    Element wide = accumulator_for((Op)node->value.i, element_of(node));
    Scalar total = reduce_from(m, node, 0, scalar_identity((Op)node->value.i, wide));
    return scalar_cast(element_of(node), wide, total);
}

static Scalar dot(Machine *m, Array *a, int64_t a_first, Array *b, int64_t b_first,
                  int64_t b_step) {
    Element wide = accumulator_for(OP_ADD, a->element);
    Scalar total = {0};
    for (int64_t k = 0; k < a->shape.sizes[a->shape.rank - 1]; k++) {
        Scalar factors[] = {load(m, a, a_first + k), load(m, b, b_first + k * b_step)};
        Scalar terms[] = {total, scalar_apply(OP_MUL, wide, factors)};
        total = scalar_apply(OP_ADD, wide, terms);
    }
    return scalar_cast(a->element, wide, total);
}

static void multiply_into(Machine *m, Array *a, Array *b, Array *product) {
    size_t a_rank = a->shape.rank;
    size_t b_rank = b->shape.rank;
    int64_t depth = a->shape.sizes[a_rank - 1];
    int64_t rows = a_rank > 1 ? a->shape.sizes[a_rank - 2] : 1;
    int64_t columns = b_rank > 1 ? b->shape.sizes[b_rank - 1] : 1;
    for (int64_t position = 0; position < product->count; position++) {
        int64_t row = position / columns;
        int64_t a_first = a_rank > 1 ? row * depth : 0;
        int64_t b_first = (b_rank > 1 ? row / rows * depth * columns : 0) + position % columns;
        scalar_store(product->element, product->data, position,
                     dot(m, a, a_first, b, b_first, columns));
    }
}

static Array *new_array_for(Machine *m, const Node *node) {
    Shape shape = evaluate_shape(m, node);
    Array *array = m->failed ? NULL : array_new(&m->heap, element_of(node), &shape);
    if (!array)
        machine_fail(m, "there is not enough memory for a tensor of shape %s",
                     tl_shape_format((int32_t)shape.rank, shape.sizes).text);
    return array;
}

static Array *evaluate_matmul(Machine *m, const Node *node) {
    Array *a = evaluate_array(m, node->args[0]);
    Array *b = evaluate_array(m, node->args[1]);
    Array *product = new_array_for(m, node);
    if (a && b && product) multiply_into(m, a, b, product);
    array_release(a);
    array_release(b);
    return product;
}

/* It is evaluated all the same, as native code may: a read out of range must show. */
static void evaluate_unused(Machine *m, const Node *node, int64_t lane) {
    m->unused_depth++;
    evaluate(m, node, lane);
    m->unused_depth--;
}

static Scalar evaluate_elementwise(Machine *m, const Node *node, int64_t lane) {
    if (node->op == OP_CAST || node->op == OP_BITCAST)
        return (node->op == OP_CAST ? scalar_cast : scalar_bitcast)(
            element_of(node), element_of(node->args[1]), evaluate(m, node->args[1], lane));
    Scalar operands[3] = {evaluate(m, node->args[0], lane)};
    if (node->op == OP_SELECT || node->op == OP_BRANCH) {
        Scalar chosen = evaluate(m, node->args[operands[0].i ? 1 : 2], lane);
        if (node->op == OP_SELECT) evaluate_unused(m, node->args[operands[0].i ? 2 : 1], lane);
        return chosen;
    }
    if (node->op == (operands[0].i ? OP_OR : OP_AND) && element_of(node) == TYPE_BOOL) {
        evaluate_unused(m, node->args[1], lane);
        return operands[0];
    }
    for (size_t i = 1; i < node->count; i++) operands[i] = evaluate(m, node->args[i], lane);
    return scalar_apply(node->op, element_of(node->args[0]), operands);
}

static Scalar evaluate_word(Machine *m, const Node *vector, int64_t lane) {
    _Alignas(4) char word[4];
    int count = 4 / element_bytes(element_of(vector));
    for (int i = 0; i < count; i++)
        scalar_store(element_of(vector), word, i, evaluate(m, vector, lane * count + i));
    return scalar_load(TYPE_I32, word, 0);
}

static Scalar evaluate_half(Machine *m, const Node *vector, int64_t lane) {
    _Alignas(4) char word[4];
    scalar_store(TYPE_I32, word, 0, evaluate(m, vector, lane / 2));
    return scalar_load(TYPE_U16, word, lane % 2);
}

static Scalar compute(Machine *m, const Node *node, int64_t lane) {
    /* Any values must give the same results; these are merely not round. */
    enum { CHOSEN_STEP = 24, WORKERS = 3 };
    switch (node->op) {
    case OP_CHOICE: return (Scalar){.i = CHOSEN_STEP};
    case OP_PHASE: return (Scalar){.i = 1}; /* any will do, and 0 would leave code untried */
    case OP_WORKERS: return (Scalar){.i = WORKERS};
    case OP_EXTENT:
        return (Scalar){
            .i = m->failed ? 0 : m->slots[node->args[0]->id].array->shape.sizes[node->value.i]};
    case OP_AT: return evaluate_at(m, node);
    case OP_REDUCE: return evaluate_reduce(m, node);
    case OP_LOAD: return load(m, m->slots[node->args[1]->id].array, evaluate_access(m, node, lane));
    case OP_SPLAT: return evaluate(m, node->args[0], 0);
    case OP_LANES: return evaluate(m, node->args[lane], 0);
    case OP_LANE: return evaluate(m, node->args[0], node->value.i);
    case OP_WORDS: return evaluate_word(m, node->args[0], lane);
    case OP_HALVES: return evaluate_half(m, node->args[0], lane);
    case OP_SHUFFLE: {
        int64_t from = node->args[2 + lane]->value.i;
        int64_t width = lanes_of(node->args[0]);
        return evaluate(m, node->args[from / width], from % width);
    }
    case OP_MATMUL: {
        Array *product = evaluate_matmul(m, node);
        Scalar value = load(m, product, 0);
        array_release(product);
        return value;
    }
    default:
        if (op_info(node->op)->kind == KIND_ELEMENTWISE) return evaluate_elementwise(m, node, lane);
        machine_fail(m, "the interpreter cannot evaluate '%s' here", op_info(node->op)->spelling);
        return (Scalar){0};
    }
}

Scalar evaluate_compound(Machine *m, const Node *node, int64_t lane) {
    Slot *slot = &m->slots[node->id];
    if (slot->users || (is_tensor(node) && op_info(node->op)->kind != KIND_ELEMENTWISE))
        return load(m, slot->array, lane);
    if (node->op == OP_VAR) return slot->lanes[lane];
    if (slot->epoch != m->epoch || slot->lane != lane) {
        slot->scalar = compute(m, node, lane);
        slot->epoch = m->epoch;
        slot->lane = lane;
    }
    return slot->scalar;
}

void evaluate_map_into(Machine *m, const Node *map, Array *array, const int64_t *origin) {
    Shape shape = evaluate_shape(m, map);
    int64_t position[TL_MAX_RANK] = {0};
    for (bool more = shape_bytes(&shape, array->element) > 0; more && !m->failed;
         more = shape_advance(&shape, position)) {
        int64_t offset = 0;
        for (size_t axis = 0; axis < shape.rank; axis++) {
            set_index(m, map->args[axis], position[axis]);
            offset = offset * array->shape.sizes[axis] + origin[axis] + position[axis];
        }
        scalar_store(array->element, array->data, offset, evaluate(m, ir_last(map), 0));
    }
    m->epoch++;
}

bool evaluate_origin(Machine *m, const Node *node, int64_t *origin) {
    Shape region = evaluate_shape(m, node->args[2]);
    bool is_empty = shape_bytes(&region, TYPE_BOOL) == 0;
    for (size_t axis = 0; axis < region.rank && !m->failed; axis++) {
        origin[axis] = evaluate_index(m, node->args[1]->args[axis]);
        int64_t size = m->slots[node->args[0]->id].array->shape.sizes[axis];
        if (!is_empty && (origin[axis] < 0 || origin[axis] > size - region.sizes[axis]))
            fail_out_of_range(m, origin[axis] < 0 || origin[axis] > size ? origin[axis] : size,
                              node->args[0], size);
    }
    return !m->failed;
}

static Array *evaluate_update(Machine *m, const Node *node) {
    int64_t origin[TL_MAX_RANK] = {0};
    Array *region = evaluate_array(m, node->args[2]);
    Array *updated = NULL;
    if (evaluate_origin(m, node, origin)) {
        Array *array = m->slots[node->args[0]->id].array;
        for (int64_t i = 0; region->watch && i < region->count; i++) races_read(m, region, i);
        if (array->watch) races_write(m, array, origin, &region->shape);
        updated = machine_allocated(m, array_update(array, origin, region));
    }
    array_release(region);
    return updated;
}

static void broadcast_into(Machine *m, Node *value, Array *array) {
    Array *source = is_tensor(value) ? evaluate_array(m, value) : NULL;
    int64_t position[TL_MAX_RANK] = {0};
    const int64_t *inner = position + array->shape.rank - rank_of(value);
    for (int64_t i = 0; i < array->count && !m->failed; i++) {
        int64_t offset = 0;
        for (size_t axis = 0; source && axis < source->shape.rank; axis++)
            offset = offset * source->shape.sizes[axis] +
                     (source->shape.sizes[axis] == 1 ? 0 : inner[axis]);
        scalar_store(array->element, array->data, i,
                     source ? load(m, source, offset) : evaluate(m, value, 0));
        shape_advance(&array->shape, position);
    }
    array_release(source);
}

typedef struct {
    Context *cx;
    const Node *root;
    Nodes *leaves;
} LeafSearch;

/* Block floats are rounded a run at a time, so a cast to one needs its whole result. */
static bool quantises(const Node *node) {
    return node->op == OP_CAST && element_is_block_float(element_of(node));
}

static bool find_leaves(void *state, Node *node) {
    LeafSearch *search = state;
    if (op_info(node->op)->kind == KIND_ELEMENTWISE && (node == search->root || !quantises(node)))
        return true;
    if (node->type && node->op != OP_VAR) nodes_push(search->cx, search->leaves, node);
    return false;
}

/* The operands that are not elementwise are computed whole; the rest goes element by element. */
static void elementwise_into(Machine *m, Node *node, Array *array) {
    Slot *slot = &m->slots[node->id];
    if (!slot->leaves) {
        slot->leaves = arena_alloc(&m->cx->arena, sizeof *slot->leaves);
        ir_walk(m->cx, node, find_leaves, &(LeafSearch){m->cx, node, slot->leaves});
    }
    const Nodes *leaves = slot->leaves;
    for (size_t i = 0; i < leaves->count; i++) {
        Slot *leaf = &m->slots[leaves->items[i]->id];
        if (!leaf->users) leaf->array = evaluate_array(m, leaves->items[i]);
        leaf->users++;
    }
    m->epoch++;
    for (int64_t i = 0; i < array->count && !m->failed; i++)
        scalar_store(array->element, array->data, i, evaluate(m, node, i));
    if (quantises(node)) array_quantise(array);
    for (size_t i = 0; i < leaves->count; i++) {
        Slot *leaf = &m->slots[leaves->items[i]->id];
        if (--leaf->users) continue;
        array_release(leaf->array);
        leaf->array = NULL;
    }
}

Array *evaluate_array(Machine *m, Node *node) {
    static const int64_t zeros[TL_MAX_RANK] = {0};
    if (m->failed) return NULL;
    if (m->slots[node->id].array) return array_retain(m->slots[node->id].array);
    if (node->op == OP_MATMUL) return evaluate_matmul(m, node);
    if (node->op == OP_UPDATE) return evaluate_update(m, node);
    Array *array = new_array_for(m, node);
    if (!array) return NULL;
    if (node->op == OP_MAP)
        evaluate_map_into(m, node, array, zeros);
    else if (node->op == OP_BROADCAST)
        broadcast_into(m, node->args[1], array);
    else if (op_info(node->op)->kind == KIND_ELEMENTWISE)
        elementwise_into(m, node, array);
    else if (node->op != OP_EMPTY && node->op != OP_ALLOCATE)
        machine_fail(m, "the interpreter cannot evaluate '%s' here", op_info(node->op)->spelling);
    return array;
}
