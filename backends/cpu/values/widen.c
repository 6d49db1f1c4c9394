#include "backends/cpu/values/widen.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/products/words.h"
#include "backends/cpu/together.h"
#include "backends/cpu/values/lanes.h"
#include "backends/cpu/values/reduce.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"

typedef struct {
    Context *cx;
    Lanes lanes;
    NodeMap done;
} Widener;

Lanes lanes_new(Context *cx, int64_t width, Node *count) {
    Node *full = ir_index(cx, width);
    return (Lanes){.index = ir_index_variable(cx, "lane", full),
                   .width = width,
                   .count = count == full ? NULL : count};
}

Node *in_each_lane(Context *cx, Lanes lanes, Node *expression) {
    Nodes values = {0};
    for (int64_t lane = 0; lane < lanes.width; lane++)
        nodes_push(cx, &values, ir_replace(cx, expression, lanes.index, ir_index(cx, lane)));
    return ir_list(cx, OP_LANES, values);
}

static Node *lower(Widener *w, Node *node);

static Node *lower_load(Widener *w, Node *buffer, Node *offset) {
    return IR(w->cx, OP_LOAD, type_scalar(w->cx, element_of(buffer)), buffer, lower(w, offset));
}

/* Lanes past the count repeat the last one that counts, so that a gather needs no branch. */
static Node *lower_gather(Widener *w, Node *buffer, Node *offset) {
    Context *cx = w->cx;
    Nodes elements = {0};
    for (int64_t lane = 0; lane < w->lanes.width; lane++) {
        Node *position = ir_index(cx, lane);
        if (w->lanes.count && lane)
            position = index_min(cx, position, index_offset(cx, w->lanes.count, -1));
        nodes_push(cx, &elements,
                   lower_load(w, buffer, ir_replace(cx, offset, w->lanes.index, position)));
    }
    return ir_list(cx, OP_LANES, elements);
}

/* Two loads cover everything from the lowest lane's element to the highest's, and no more. */
static Node *lower_nearby(Widener *w, Node *buffer, Node *offset, int64_t *distances) {
    Context *cx = w->cx;
    int64_t low = 0;
    int64_t high = 0;
    for (int64_t lane = 0; lane < w->lanes.width; lane++) {
        low = distances[lane] < low ? distances[lane] : low;
        high = distances[lane] > high ? distances[lane] : high;
    }
    int64_t length = 2;
    while (2 * length <= high - low + 1) length *= 2;
    int64_t starts[2] = {low, high + 1 - length};
    Node *type = type_vector(cx, element_of(buffer), length);
    Node *first = ir_replace(cx, offset, w->lanes.index, ir_index(cx, 0));
    Node *loads[2];
    for (size_t i = 0; i < 2; i++)
        loads[i] = IR(cx, OP_LOAD, type, buffer, lower(w, index_offset(cx, first, starts[i])));
    for (int64_t lane = 0; lane < w->lanes.width; lane++)
        distances[lane] += distances[lane] < low + length ? -low : length - starts[1];
    return shuffled(cx, loads[0], loads[1], distances, w->lanes.width);
}

static Node *lower_access(Widener *w, Node *at) {
    Context *cx = w->cx;
    Node *buffer = at->args[0];
    Node *offset = offset_of(cx, at);
    if (!w->lanes.index || !ir_mentions(cx, offset, w->lanes.index))
        return lower_load(w, buffer, offset);
    Node *stride = index_stride(cx, offset, w->lanes.index);
    if (!stride || !is_integer_constant(stride, 1)) {
        int64_t distances[MOST_LANES] = {0};
        return !w->lanes.count && lane_distances(cx, w->lanes, offset, distances)
                   ? lower_nearby(w, buffer, offset, distances)
                   : lower_gather(w, buffer, offset);
    }
    Node *type = type_vector(cx, element_of(buffer), w->lanes.width);
    Node *first = lower(w, index_sub(cx, offset, w->lanes.index));
    return w->lanes.count ? IR(cx, OP_LOAD, type, buffer, first, w->lanes.count)
                          : IR(cx, OP_LOAD, type, buffer, first);
}

/* Makes an elementwise node, spreading its scalar operands if any is a vector. */
static Node *apply(Context *cx, Op op, Node **operands, size_t count) {
    int64_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = lanes_of(operands[i]) ? lanes_of(operands[i]) : width;
    for (size_t i = 0; width && i < count; i++)
        if (operands[i]->type) operands[i] = as_vector(cx, operands[i], width);
    return ir_make(cx, (Head){.op = op}, operands, count);
}

Node *apply_contracted(Context *cx, Op op, Node **operands, size_t count) {
    for (size_t i = count; op == OP_ADD && i-- > 0;) {
        Node *product = operands[i];
        Node *dot = continued_dot(cx, operands[1 - i], product);
        if (dot) return dot;
        if (product->op == OP_MUL && element_is_float(element_of(product)))
            return apply(cx, OP_FMA, IR_ARGS(product->args[0], product->args[1], operands[1 - i]));
    }
    return apply(cx, op, operands, count);
}

static bool is_fixed_in_each_lane(const Widener *w, Node *node) {
    if (!w->lanes.index || node->variables != w->lanes.index->variables ||
        !element_is_integer(element_of(node)))
        return false;
    Nodes variables = ir_collect(w->cx, node, OP_VAR);
    return variables.count == 1 && variables.items[0] == w->lanes.index &&
           ir_replace(w->cx, node, w->lanes.index, ir_index(w->cx, 0))->op == OP_CONSTANT;
}

/* Words that are put together from neighbouring elements are a longer vector of those. */
static Node *lower_words(Widener *w, Node *node) {
    Context *cx = w->cx;
    if (node->op != OP_OR || !w->lanes.index) return NULL;
    Widener wide = {.cx = cx, .lanes = lanes_new(cx, MOST_LANES, NULL)};
    Node *elements = NULL;
    int64_t terms = match_words(cx, node, w->lanes.index, wide.lanes.index, &elements);
    if (!terms || terms * w->lanes.width > MOST_LANES) return NULL;
    wide.lanes.width = terms * w->lanes.width;
    if (w->lanes.count) wide.lanes.count = index_scale(cx, w->lanes.count, terms);
    return IR(cx, OP_WORDS, as_vector(cx, lower(&wide, elements), wide.lanes.width));
}

static Node *lower(Widener *w, Node *node) {
    Node *lowered = map_get(&w->done, node);
    if (!lowered) lowered = lower_words(w, node);
    if (lowered) return lowered;
    if (is_fixed_in_each_lane(w, node)) {
        lowered = in_each_lane(w->cx, w->lanes, node);
    } else if (node->op == OP_AT) {
        lowered = lower_access(w, node);
    } else if (op_info(node->op)->kind == KIND_ELEMENTWISE) {
        Node *operands[3] = {0};
        for (size_t i = 0; i < node->count; i++) operands[i] = lower(w, node->args[i]);
        Loc outer = w->cx->here;
        w->cx->here = node->loc;
        lowered = apply_contracted(w->cx, node->op, operands, node->count);
        w->cx->here = outer;
    } else {
        lowered = node;
    }
    map_put(w->cx, &w->done, node, lowered);
    return lowered;
}

void widen(Context *cx, const CpuMachine *machine, Lanes lanes, Nodes expressions, Nodes *out) {
    Widener w = {.cx = cx, .lanes = lanes};
    Nodes reductions = {0};
    for (size_t i = 0; i < expressions.count; i++) {
        if (lanes.index) expressions.items[i] = lighten_lanes(cx, lanes, expressions.items[i]);
        Nodes found = ir_collect(cx, expressions.items[i], OP_REDUCE);
        nodes_append(cx, &reductions, found.items, found.count);
    }
    lower_reductions(cx, machine, lanes, reductions, &w.done, out);
    for (size_t i = 0; i < expressions.count; i++)
        expressions.items[i] = lower(&w, expressions.items[i]);
}

Node *widen_scalar(Context *cx, const CpuMachine *machine, Node *expression, Nodes *out) {
    expression = with_shared_loops(cx, expression);
    widen(cx, machine, (Lanes){0}, (Nodes){.items = &expression, .count = 1}, out);
    return expression;
}

typedef struct {
    Context *cx;
    Node *index;
    bool possible;
} Survey;

static bool survey(void *state, Node *node) {
    Survey *s = state;
    bool is_ragged = node->op == OP_OVER && ir_mentions(s->cx, range_end(node->args[0]), s->index);
    bool is_irregular = false;
    for (size_t axis = 1; node->op == OP_AT && axis < node->count; axis++)
        is_irregular |= ir_contains(s->cx, node->args[axis], OP_REDUCE) ||
                        (node->args[axis]->op == OP_SELECT && ir_mentions(s->cx, node, s->index));
    s->possible &= !is_ragged && !is_irregular;
    return s->possible;
}

bool can_widen(Context *cx, Node *expression, Node *index) {
    Survey s = {cx, index, true};
    ir_walk(cx, expression, survey, &s);
    return s.possible;
}
