#include "backends/cpu/reduce.h"

#include "backends/cpu/blocking.h"
#include "backends/cpu/expand.h"
#include "backends/cpu/region.h"
#include "compiler/ir/algebra.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    Lanes lanes;
} Reducer;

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
    Accumulation loop = {.totals = nodes_sized(cx, initial.count)};
    for (size_t i = 0; i < initial.count; i++) {
        loop.totals.items[i] = ir_data_variable(cx, "total", initial.items[i]->type);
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
    int64_t picks[MOST_LANES];
    for (int64_t lane = 0; lane < MOST_LANES; lane++) picks[lane] = lane;
    for (int64_t half = lanes_of(vector) / 2; half > 1; half /= 2) {
        Node *low = shuffled(cx, vector, vector, picks, half);
        vector = IR(cx, combine, low, shuffled(cx, vector, vector, picks + half, half));
    }
    Node *low = ir_make(cx, (Head){.op = OP_LANE, .integer = 0}, &vector, 1);
    return IR(cx, combine, low, ir_make(cx, (Head){.op = OP_LANE, .integer = 1}, &vector, 1));
}

static bool is_float_extremum(const Node *reduction) {
    return (reduction->value.i == OP_MAX || reduction->value.i == OP_MIN) &&
           element_is_float(element_of(reduction));
}

/* select(term > total, term, total) is one instruction, which keeps a NaN once the total has it.
 * One comparison finds a NaN in either of two terms, and all bits set are a NaN. */
static void combine_extrema(Context *cx, const Node *reduction, Node *const totals[2],
                            Node *terms[2]) {
    Element element = element_of(reduction);
    Element bits = element_bytes(element) == 8 ? TYPE_I64 : TYPE_I32;
    int64_t width = lanes_of(totals[0]);
    Node *is_above = IR(cx, OP_GT, terms[0], terms[1]);
    Node *is_ordered = IR(cx, OP_OR, is_above, IR(cx, OP_LE, terms[0], terms[1]));
    Node *ones = as_vector(cx, ir_number(cx, bits, -1), width);
    Node *poison =
        IR(cx, OP_SELECT, is_ordered, as_vector(cx, ir_number(cx, bits, 0), width), ones);
    for (size_t i = 0; i < 2; i++) {
        Node *wins = IR(cx, reduction->value.i == OP_MAX ? OP_GT : OP_LT, terms[i], totals[i]);
        terms[i] = IR(cx, OP_SELECT, wins, terms[i], totals[i]);
    }
    Node *first = IR(cx, OP_OR, ir_bitcast(cx, bits, terms[0]), poison);
    terms[0] = ir_bitcast(cx, element, first);
}

/* One loop of `start`, which adds as many vectors of terms to each reduction as it has totals. */
static Nodes accumulate_vectors(const Reducer *r, Nodes group, Node *depth, Node *start,
                                Nodes initial, Nodes *out) {
    Context *cx = r->cx;
    int64_t width = lanes_of(initial.items[0]);
    size_t vectors = initial.count / group.count;
    Accumulation loop = begin_accumulation(cx, initial, start);
    bool is_ragged = vectors == 1 && !index_is_multiple(cx, range_end(start), width);
    Node *count = is_ragged ? ir_let(cx, &loop.body, "count", ir_span_length(cx, start)) : NULL;
    Lanes lanes = lanes_new(cx, width, count);
    Nodes terms = {0};
    for (size_t i = 0; i < initial.count; i++) {
        Node *position =
            index_offset(cx, index_add(cx, start, lanes.index), (int64_t)(i % vectors) * width);
        nodes_push(cx, &terms, ir_replace(cx, ir_last(group.items[i / vectors]), depth, position));
    }
    widen(cx, r->machine, lanes, terms, &loop.body);
    for (size_t i = 0; i < terms.count; i++) terms.items[i] = as_vector(cx, terms.items[i], width);
    for (size_t i = 0; i < terms.count; i++) {
        const Node *reduction = group.items[i / vectors];
        Node *total = loop.totals.items[i];
        if (vectors == 1 || !is_float_extremum(reduction))
            terms.items[i] = combined(cx, reduction, total, terms.items[i]);
        else if (i % 2 == 0)
            combine_extrema(cx, reduction, loop.totals.items + i, terms.items + i);
        if (!count) continue;
        Node *numbers = in_each_lane(cx, lanes, ir_cast(cx, TYPE_I32, lanes.index));
        Node *counts = apply_contracted(cx, OP_LT, IR_ARGS(numbers, ir_cast(cx, TYPE_I32, count)));
        terms.items[i] = IR(cx, OP_SELECT, counts, terms.items[i], total);
    }
    return end_accumulation(cx, &loop, terms, out);
}

/* Enough vectors of totals to hide the wait for each, where nothing else does. */
static size_t partial_count(const Reducer *r, const Node *reduction) {
    bool is_busy = r->lanes.shares_loops || arithmetic_cost(r->cx, ir_last(reduction)) > LIGHT_WORK;
    return is_busy ? 2 : 4;
}

static Nodes reduce_along_lanes(const Reducer *r, Nodes group, Node *depth, Node *end, Nodes totals,
                                Nodes *out) {
    Context *cx = r->cx;
    int64_t width = blocking_for(r->machine, element_of(group.items[0])).lanes;
    size_t parts = partial_count(r, group.items[0]);
    Node *zero = ir_index(cx, 0);
    Node *step = ir_index(cx, (int64_t)parts * width);
    Node *whole = ir_name(cx, out, "whole",
                          index_mul(cx, index_div(cx, index_max(cx, end, zero), step), step));
    Nodes partial = nodes_sized(cx, group.count * parts);
    for (size_t i = 0; i < partial.count; i++)
        partial.items[i] = as_vector(cx, identity_of(cx, group.items[i / parts]), width);
    Node *start = ir_loop_variable(cx, depth->text, zero, whole, step);
    if (whole != zero) partial = accumulate_vectors(r, group, depth, start, partial, out);
    for (; parts > 1; parts /= 2) {
        partial.count /= 2;
        for (size_t i = 0; i < partial.count; i++)
            partial.items[i] = combined(cx, group.items[2 * i / parts], partial.items[2 * i],
                                        partial.items[2 * i + 1]);
    }
    start = ir_loop_variable(cx, depth->text, whole, end, ir_index(cx, width));
    if (!index_is_multiple(cx, end, step->value.i))
        partial = accumulate_vectors(r, group, depth, start, partial, out);
    Nodes folded = {0};
    for (size_t i = 0; i < group.count; i++) {
        Node *total = fold_lanes(cx, group.items[i], partial.items[i]);
        if (totals.items[i]->op != OP_CONSTANT)
            total = combined(cx, group.items[i], totals.items[i], total);
        nodes_push(cx, &folded, ir_let(cx, out, "total", total));
    }
    return folded;
}

bool can_reduce_along_lanes(Context *cx, Node *term, Node *depth) {
    bool is_short = range_end(depth)->op == OP_CONSTANT && range_end(depth)->value.i <= FEW_TERMS;
    return !is_short && !ir_contains(cx, term, OP_REDUCE) && can_widen(cx, term, depth);
}

static bool all_run_along_lanes(const Reducer *r, Nodes group, Node *depth) {
    for (size_t i = 0; i < group.count; i++)
        if (!can_reduce_along_lanes(r->cx, ir_last(group.items[i]), depth)) return false;
    return !r->lanes.index;
}

/* Adds to `totals` the group's terms over its indices from `level` on. */
static Nodes reduce_group(const Reducer *r, Nodes group, size_t level, Nodes totals, Nodes *out) {
    Context *cx = r->cx;
    Node *depth = group.items[0]->args[level]->args[0];
    bool is_innermost = level + 2 == group.items[0]->count;
    Node *end = widen_scalar(cx, r->machine, range_end(depth), out);
    if (is_innermost && all_run_along_lanes(r, group, depth))
        return reduce_along_lanes(r, group, depth, end, totals, out);

    Node *index = ir_index_variable(cx, depth->text, end);
    Accumulation loop = begin_accumulation(cx, totals, index);
    Nodes next = nodes_sized(cx, group.count);
    if (!is_innermost) {
        /* One rewriter for all, so that they go on sharing their inner indices. */
        Rewriter renamer = {.cx = cx};
        map_put(cx, &renamer.done, depth, index);
        for (size_t i = 0; i < group.count; i++) {
            Node *reduction = group.items[i];
            Node *inner =
                ir_remake(cx, reduction, reduction->args + level + 1, reduction->count - level - 1);
            next.items[i] = rewrite(&renamer, inner);
        }
        return end_accumulation(cx, &loop, reduce_group(r, next, 0, loop.totals, &loop.body), out);
    }
    for (size_t i = 0; i < group.count; i++)
        next.items[i] = ir_replace(cx, ir_last(group.items[i]), depth, index);
    widen(cx, r->machine, r->lanes, next, &loop.body);
    for (size_t i = 0; i < group.count; i++)
        next.items[i] = combined(cx, group.items[i], loop.totals.items[i], next.items[i]);
    return end_accumulation(cx, &loop, next, out);
}

void lower_reductions(Context *cx, const CpuMachine *machine, Lanes lanes, Nodes reductions,
                      NodeMap *totals, Nodes *out) {
    Reducer reducer = {cx, machine, lanes};
    for (size_t first = 0; first < reductions.count; first++) {
        Nodes group = {0};
        Nodes initial = {0};
        for (size_t i = first; i < reductions.count; i++) {
            Node *reduction = reductions.items[i];
            if (map_get(totals, reduction) || !share_a_loop(reductions.items[first], reduction))
                continue;
            map_put(cx, totals, reduction, reduction);
            Node *identity = identity_of(cx, reduction);
            bool is_wide = lanes.index && ir_mentions(cx, reduction, lanes.index);
            nodes_push(cx, &group, reduction);
            nodes_push(cx, &initial, is_wide ? as_vector(cx, identity, lanes.width) : identity);
        }
        Nodes last = group.count ? reduce_group(&reducer, group, 0, initial, out) : group;
        for (size_t i = 0; i < group.count; i++) map_put(cx, totals, group.items[i], last.items[i]);
    }
}
