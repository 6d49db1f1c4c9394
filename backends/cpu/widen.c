#include "backends/cpu/widen.h"

#include "backends/cpu/blocking.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* Vectors of partial totals to a reduction that runs along the lanes. It must not depend on how
 * many reductions share the loop, or a result would depend on its place in a tile. */
enum { PARTIAL_TOTALS = 2 };

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    Lanes lanes;
    Nodes *out;
    NodeMap done;
} Widener;

Lanes lanes_new(Context *cx, int64_t width, Node *count) {
    Node *full = ir_index(cx, width);
    return (Lanes){ir_index_variable(cx, "lane", full), width, count == full ? NULL : count};
}

Node *as_vector(Context *cx, Node *value, int64_t width) {
    return lanes_of(value) ? value
                           : ir_make(cx, (Head){.op = OP_SPLAT, .integer = width}, &value, 1);
}

/* At each scale, the two blocks off the diagonal of every square trade places. */
void transpose_vectors(Context *cx, Nodes vectors, Nodes *out) {
    int64_t width = (int64_t)vectors.count;
    for (int64_t block = width / 2; block; block /= 2) {
        for (int64_t row = 0; row < width; row++) {
            if (row & block) continue;
            Node *pair[] = {vectors.items[row], vectors.items[row + block]};
            for (int64_t side = 0; side <= block; side += block) {
                Nodes operands = {0};
                nodes_append(cx, &operands, pair, 2);
                for (int64_t lane = 0; lane < width; lane++)
                    nodes_push(cx, &operands,
                               ir_index(cx, side + (lane & block ? width + lane - block : lane)));
                vectors.items[row + side] =
                    ir_let(cx, out, "turned", ir_list(cx, OP_SHUFFLE, operands));
            }
        }
    }
}

static Node *lane_numbers(Context *cx, Element element, int64_t width) {
    Nodes numbers = {0};
    for (int64_t lane = 0; lane < width; lane++)
        nodes_push(cx, &numbers, ir_number(cx, element, (double)lane));
    return ir_list(cx, OP_LANES, numbers);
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

static Node *lower_access(Widener *w, Node *at) {
    Context *cx = w->cx;
    Node *buffer = at->args[0];
    Node *offset = index_flatten(cx, buffer, at->args + 1);
    if (!w->lanes.index || !ir_mentions(cx, offset, w->lanes.index))
        return lower_load(w, buffer, offset);
    Node *stride = index_stride(cx, offset, w->lanes.index);
    if (!stride || !is_integer_constant(stride, 1)) return lower_gather(w, buffer, offset);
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

/* Contracts a * b + c, here and nowhere else, so that every emitter rounds alike. */
static Node *apply_contracted(Context *cx, Op op, Node **operands, size_t count) {
    for (size_t i = count; op == OP_ADD && element_is_float(element_of(operands[0])) && i-- > 0;) {
        const Node *product = operands[i];
        if (product->op == OP_MUL)
            return apply(cx, OP_FMA, IR_ARGS(product->args[0], product->args[1], operands[1 - i]));
    }
    return apply(cx, op, operands, count);
}

static Node *lower(Widener *w, Node *node) {
    Node *lowered = map_get(&w->done, node);
    if (lowered) return lowered;
    if (node == w->lanes.index) {
        lowered = lane_numbers(w->cx, TYPE_I64, w->lanes.width);
    } else if (node->op == OP_AT) {
        lowered = lower_access(w, node);
    } else if (op_info(node->op)->kind == KIND_ELEMENTWISE) {
        Node *operands[3] = {0};
        for (size_t i = 0; i < node->count; i++) operands[i] = lower(w, node->args[i]);
        lowered = apply_contracted(w->cx, node->op, operands, node->count);
    } else {
        lowered = node;
    }
    map_put(w->cx, &w->done, node, lowered);
    return lowered;
}

static Node *identity_of(Context *cx, const Node *reduction) {
    return ir_constant(cx, element_of(reduction),
                       scalar_identity((Op)reduction->value.i, element_of(reduction)));
}

static Node *combined(Context *cx, const Node *reduction, Node *total, Node *term) {
    return apply_contracted(cx, (Op)reduction->value.i, IR_ARGS(total, term));
}

/* A loop under construction that carries `totals`. */
typedef struct {
    Nodes operands, totals, body;
} Accumulation;

static Accumulation begin_accumulation(Context *cx, Nodes initial, Node *index) {
    Accumulation loop = {0};
    for (size_t i = 0; i < initial.count; i++) {
        nodes_push(cx, &loop.totals, ir_data_variable(cx, "total", initial.items[i]->type));
        nodes_push(cx, &loop.operands, IR(cx, OP_CARRY, loop.totals.items[i], initial.items[i]));
    }
    nodes_push(cx, &loop.operands, IR(cx, OP_OVER, index));
    return loop;
}

static Nodes end_accumulation(Context *cx, Accumulation *loop, Nodes next, Nodes *out) {
    nodes_push(cx, &loop->body, ir_list(cx, OP_YIELD, next));
    nodes_push(cx, &loop->operands, ir_block(cx, loop->body));
    nodes_push(cx, out, ir_list(cx, OP_FOR, loop->operands));
    return loop->totals;
}

static Node *fold_lanes(Context *cx, const Node *reduction, Node *vector) {
    Op combine = (Op)reduction->value.i;
    for (int64_t half = lanes_of(vector) / 2; half > 1; half /= 2) {
        Node *halves[2];
        for (int64_t side = 0; side < 2; side++) {
            Nodes operands = {0};
            nodes_append(cx, &operands, IR_ARGS(vector, vector));
            for (int64_t lane = 0; lane < half; lane++)
                nodes_push(cx, &operands, ir_index(cx, side * half + lane));
            halves[side] = ir_list(cx, OP_SHUFFLE, operands);
        }
        vector = IR(cx, combine, halves[0], halves[1]);
    }
    Node *low = ir_make(cx, (Head){.op = OP_LANE, .integer = 0}, &vector, 1);
    return IR(cx, combine, low, ir_make(cx, (Head){.op = OP_LANE, .integer = 1}, &vector, 1));
}

/* One loop of `start`, which adds `vectors` vectors of terms to as many totals of each reduction.
 */
static Nodes accumulate_vectors(Widener *w, Nodes group, Node *depth, Node *start, int64_t vectors,
                                Nodes initial, Nodes *out) {
    Context *cx = w->cx;
    int64_t width = lanes_of(initial.items[0]);
    Accumulation loop = begin_accumulation(cx, initial, start);
    Node *count = vectors == 1 ? ir_let(cx, &loop.body, "count", ir_span_length(cx, start)) : NULL;
    Lanes lanes = lanes_new(cx, width, count);
    Nodes terms = {0};
    for (size_t i = 0; i < initial.count; i++) {
        Node *position =
            index_offset(cx, index_add(cx, start, lanes.index), (int64_t)i % vectors * width);
        nodes_push(cx, &terms,
                   ir_replace(cx, ir_last(group.items[(int64_t)i / vectors]), depth, position));
    }
    widen(cx, w->machine, lanes, terms, &loop.body);
    for (size_t i = 0; i < terms.count; i++) {
        Node *total = loop.totals.items[i];
        terms.items[i] = combined(cx, group.items[(int64_t)i / vectors], total, terms.items[i]);
        if (!count) continue;
        Node *numbers = lane_numbers(cx, TYPE_I32, width);
        Node *counts = apply(cx, OP_LT, IR_ARGS(numbers, ir_cast(cx, TYPE_I32, count)));
        terms.items[i] = IR(cx, OP_SELECT, counts, terms.items[i], total);
    }
    return end_accumulation(cx, &loop, terms, out);
}

static Nodes reduce_along_lanes(Widener *w, Nodes group, Node *depth, Node *end, Nodes totals,
                                Nodes *out) {
    Context *cx = w->cx;
    int64_t width = blocking_for(w->machine, element_of(group.items[0])).lanes;
    Node *step = ir_index(cx, PARTIAL_TOTALS * width);
    Node *whole =
        ir_let(cx, out, "whole",
               index_mul(cx, index_div(cx, index_max(cx, end, ir_index(cx, 0)), step), step));
    Nodes partial = {0};
    for (size_t i = 0; i < group.count * PARTIAL_TOTALS; i++)
        nodes_push(cx, &partial,
                   as_vector(cx, identity_of(cx, group.items[i / PARTIAL_TOTALS]), width));
    Node *start = ir_loop_variable(cx, depth->text, ir_index(cx, 0), whole, step);
    partial = accumulate_vectors(w, group, depth, start, PARTIAL_TOTALS, partial, out);
    Nodes joined = {0};
    for (size_t i = 0; i < group.count; i++) {
        Node *total = partial.items[i * PARTIAL_TOTALS];
        for (size_t part = 1; part < PARTIAL_TOTALS; part++)
            total = combined(cx, group.items[i], total, partial.items[i * PARTIAL_TOTALS + part]);
        nodes_push(cx, &joined, total);
    }
    if (!index_is_multiple(cx, end, PARTIAL_TOTALS * width))
        joined = accumulate_vectors(
            w, group, depth, ir_loop_variable(cx, depth->text, whole, end, ir_index(cx, width)), 1,
            joined, out);
    for (size_t i = 0; i < group.count; i++) {
        Node *folded = fold_lanes(cx, group.items[i], joined.items[i]);
        bool is_first = totals.items[i]->op == OP_CONSTANT;
        joined.items[i] =
            ir_let(cx, out, "total",
                   is_first ? folded : combined(cx, group.items[i], totals.items[i], folded));
    }
    return joined;
}

static bool all_run_along_lanes(Widener *w, Nodes group, Node *depth) {
    for (size_t i = 0; i < group.count; i++) {
        Node *term = ir_last(group.items[i]);
        if (ir_contains(w->cx, term, OP_REDUCE) || !can_widen(w->cx, term, depth)) return false;
    }
    return !w->lanes.index;
}

/* Adds to `totals` the group's terms over its indices from `level` on. */
static Nodes reduce_group(Widener *w, Nodes group, size_t level, Nodes totals, Nodes *out) {
    Context *cx = w->cx;
    Node *depth = group.items[0]->args[level]->args[0];
    bool is_innermost = level + 2 == group.items[0]->count;
    Node *end = range_end(depth);
    widen(cx, w->machine, (Lanes){0}, (Nodes){.items = &end, .count = 1}, out);
    if (is_innermost && all_run_along_lanes(w, group, depth))
        return reduce_along_lanes(w, group, depth, end, totals, out);

    Node *index = ir_index_variable(cx, depth->text, end);
    Accumulation loop = begin_accumulation(cx, totals, index);
    Nodes next = {0};
    if (!is_innermost) {
        /* One rewriter for all, so that they go on sharing their inner indices. */
        Rewriter renamer = {.cx = cx};
        map_put(cx, &renamer.done, depth, index);
        for (size_t i = 0; i < group.count; i++) {
            Node *reduction = group.items[i];
            Node *inner =
                ir_remake(cx, reduction, reduction->args + level + 1, reduction->count - level - 1);
            nodes_push(cx, &next, rewrite(&renamer, inner));
        }
        return end_accumulation(cx, &loop, reduce_group(w, next, 0, loop.totals, &loop.body), out);
    }
    for (size_t i = 0; i < group.count; i++)
        nodes_push(cx, &next, ir_replace(cx, ir_last(group.items[i]), depth, index));
    widen(cx, w->machine, w->lanes, next, &loop.body);
    for (size_t i = 0; i < group.count; i++)
        next.items[i] = combined(cx, group.items[i], loop.totals.items[i], next.items[i]);
    return end_accumulation(cx, &loop, next, out);
}

static bool share_a_loop(const Node *a, const Node *b) {
    for (size_t i = 0; a->count == b->count && i + 1 < a->count; i++)
        if (a->args[i] != b->args[i]) return false;
    return a->count == b->count && a->type == b->type;
}

static void lower_reductions(Widener *w, Nodes reductions) {
    Context *cx = w->cx;
    for (size_t first = 0; first < reductions.count; first++) {
        Nodes group = {0};
        Nodes totals = {0};
        for (size_t i = first; i < reductions.count; i++) {
            Node *reduction = reductions.items[i];
            if (map_get(&w->done, reduction) || !share_a_loop(reductions.items[first], reduction))
                continue;
            map_put(cx, &w->done, reduction, reduction);
            Node *identity = identity_of(cx, reduction);
            bool is_wide = w->lanes.index && ir_mentions(cx, reduction, w->lanes.index);
            nodes_push(cx, &group, reduction);
            nodes_push(cx, &totals, is_wide ? as_vector(cx, identity, w->lanes.width) : identity);
        }
        if (group.count) totals = reduce_group(w, group, 0, totals, w->out);
        for (size_t i = 0; i < group.count; i++)
            map_put(cx, &w->done, group.items[i], totals.items[i]);
    }
}

void widen(Context *cx, const CpuMachine *machine, Lanes lanes, Nodes expressions, Nodes *out) {
    Widener w = {.cx = cx, .machine = machine, .lanes = lanes, .out = out};
    Nodes reductions = {0};
    for (size_t i = 0; i < expressions.count; i++) {
        Nodes found = ir_collect(cx, expressions.items[i], OP_REDUCE);
        nodes_append(cx, &reductions, found.items, found.count);
    }
    lower_reductions(&w, reductions);
    for (size_t i = 0; i < expressions.count; i++)
        expressions.items[i] = lower(&w, expressions.items[i]);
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
