#include "backends/tensix/reads.h"

#include "compiler/passes/analysis.h"

/* Of an index that the algebra could not rid of everything unknown. */
static int64_t bound_by_form(const Node *index) {
    if (index->op == OP_CONSTANT) return index->value.i < UNBOUNDED ? index->value.i : UNBOUNDED;
    if (index->op != OP_MIN && index->op != OP_MAX) return UNBOUNDED;
    int64_t a = bound_by_form(index->args[0]);
    int64_t b = bound_by_form(index->args[1]);
    return (a < b) == (index->op == OP_MIN) ? a : b;
}

int64_t bound_of(Context *cx, Node *index) {
    int64_t least = bound_by_form(index);
    /* A loop's range may bring in other variables. */
    for (int round = 0; round < TL_MAX_RANK && index->variables; round++) {
        index = index_upper_bound(cx, index, ir_free_variables(cx, index));
        if (!index) break;
        if (bound_by_form(index) < least) least = bound_by_form(index);
    }
    return least > 0 ? least : 0;
}

Node *map_of_one(Context *cx, Node *scalar) {
    Node *index = ir_index_variable(cx, "one", ir_index(cx, 1));
    return ir_map(cx, &index, 1, scalar);
}

Nodes moving_indices(Context *cx, const Node *map) {
    Nodes moving = {0};
    for (size_t i = 0; i + 1 < map->count; i++)
        if (!is_unit(map->args[i]->args[0])) nodes_push(cx, &moving, map->args[i]->args[0]);
    return moving;
}

Nodes used_among(Context *cx, Node *expression, Nodes indices) {
    Nodes used = {0};
    for (size_t i = 0; i < indices.count; i++)
        if (ir_mentions(cx, expression, indices.items[i])) nodes_push(cx, &used, indices.items[i]);
    return used;
}

int64_t tiles_over(Context *cx, Nodes indices) {
    int64_t tiles = 1;
    for (size_t i = 0; i < indices.count; i++) {
        int64_t size = extent_bound(cx, indices.items[i]);
        if (size < UNBOUNDED && i + 2 >= indices.count) size = tiles_along(size);
        tiles = tiles * size < UNBOUNDED ? tiles * size : UNBOUNDED;
    }
    return tiles;
}

bool is_computed_on(Element element) {
    return element == TYPE_F32 || element == TYPE_BF16 || element == TYPE_F16 ||
           element == TYPE_BOOL || element_is_block_float(element);
}

bool is_copy(Context *cx, Node *element) {
    enum { LARGEST_COPY = 4096 }; /* as a tree */
    if (element->weight > LARGEST_COPY || ir_contains(cx, element, OP_REDUCE)) return false;
    if (element->op == OP_AT || !reads_data(cx, element)) return true;
    if (element->op == OP_CAST) return is_copy(cx, element->args[1]);
    return (element->op == OP_BRANCH || element->op == OP_SELECT) &&
           !reads_data(cx, element->args[0]) && is_copy(cx, element->args[1]) &&
           is_copy(cx, element->args[2]);
}

static bool find_float_work(void *state, Node *node) {
    bool *found = state;
    Op op = node->op;
    bool only_moves = op == OP_CAST || op == OP_BITCAST || op == OP_SELECT || op == OP_BRANCH;
    *found |= op == OP_REDUCE || (op_info(op)->kind == KIND_ELEMENTWISE && !only_moves &&
                                  element_is_float(element_of(node->args[0])));
    return !*found;
}

bool is_integer_work(Context *cx, Node *element) {
    bool found = false;
    ir_walk(cx, element, find_float_work, &found);
    return !found;
}

/* Null if it always holds. */
static Node *range_test(Context *cx, const Node *at) {
    Node *test = NULL;
    for (size_t axis = 0; axis + 1 < at->count; axis++) {
        Node *subscript = at->args[axis + 1];
        Node *zero = ir_index(cx, 0);
        Node *size = size_of(at->args[0], axis);
        Node *sides[] = {
            index_proves_le(cx, zero, subscript) ? NULL : IR(cx, OP_GE, subscript, zero),
            index_proves_lt(cx, subscript, size) ? NULL : IR(cx, OP_LT, subscript, size)};
        for (size_t i = 0; i < COUNT_OF(sides); i++)
            if (sides[i]) test = test ? IR(cx, OP_AND, test, sides[i]) : sides[i];
    }
    return test;
}

static Node *keep_guarded(Rewriter *r, Node *node) {
    bool is_guarded = node->op == OP_BRANCH && node->args[1]->op == OP_AT &&
                      node->args[2]->op == OP_CONSTANT &&
                      node->args[0] == range_test(r->cx, node->args[1]);
    return is_guarded ? node : NULL;
}

static Node *guard_read(Rewriter *r, Node *node) {
    Node *test = node->op == OP_AT ? range_test(r->cx, node) : NULL;
    if (!test) return node;
    Nodes subscripts = {0};
    nodes_append(r->cx, &subscripts, node->args + 1, node->count - 1);
    Node *read = ir_at(r->cx, node->args[0], kept_inside(r->cx, node->args[0], subscripts));
    return IR(r->cx, OP_BRANCH, test, read, ir_number(r->cx, element_of(node), 0));
}

Node *guard_reads(Context *cx, Node *expression) {
    return rewrite(&(Rewriter){.cx = cx, .before = keep_guarded, .after = guard_read}, expression);
}

Node *clamped_index(Context *cx, Node *index, Node *most) {
    Node *low = index_min(cx, index, most);
    return index_max(cx, low, ir_index(cx, 0));
}

Node **kept_inside(Context *cx, const Node *tensor, Nodes subscripts) {
    for (size_t axis = 0; axis < subscripts.count; axis++)
        if (reads_data(cx, subscripts.items[axis]))
            subscripts.items[axis] = clamped_index(cx, subscripts.items[axis],
                                                   index_offset(cx, size_of(tensor, axis), -1));
    return subscripts.items;
}
