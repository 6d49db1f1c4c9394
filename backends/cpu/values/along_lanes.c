/* along_lanes.c: a reduction to a scalar, whose terms are taken a vector at a time.
 *   before: (reduce add (over k 0 K) (at x k))
 *   after:  (for (carry total ZEROS) (over k 0 K 8) ...), then the sum of the total's lanes
 * A sum of scaled blocks scales each block's lanes, so that they are added up only once. */
#include "backends/cpu/blocking.h"
#include "backends/cpu/region.h"
#include "backends/cpu/together.h"
#include "backends/cpu/values/dots.h"
#include "backends/cpu/values/factors.h"
#include "backends/cpu/values/pairs.h"
#include "backends/cpu/values/reducer.h"
#include "compiler/ir/algebra.h"
#include "compiler/passes/analysis.h"

static Node *fold_lanes(Context *cx, const Node *reduction, Node *vector) {
    Op combine = (Op)reduction->value.i;
    int64_t picks[MOST_LANES];
    for (int64_t lane = 0; lane < MOST_LANES; lane++) picks[lane] = lane;
    for (int64_t half = lanes_of(vector) / 2; half > 1; half /= 2) {
        Node *low = shuffled(cx, vector, vector, picks, half);
        vector = IR(cx, combine, low, shuffled(cx, vector, vector, picks + half, half));
    }
    Node *low = lane_of(cx, vector, 0);
    return IR(cx, combine, low, lane_of(cx, vector, 1));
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
    for (size_t i = 0; vectors % 2 == 0 && i < terms.count; i += 2)
        if (gain_by_pairs(cx, ir_last(group.items[i / vectors]), depth, r->lanes.sharers) > 0)
            part_into_pairs(cx, terms.items + i);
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
    enum { ENOUGH_CHAINS = 6 };
    if (r->lanes.sharers >= ENOUGH_CHAINS) return 1;
    bool is_busy = r->lanes.sharers > 1 || arithmetic_cost(r->cx, ir_last(reduction)) > LIGHT_WORK;
    return is_busy ? 2 : 4;
}

/* A shorter vector is sooner folded. */
static int64_t width_for(const Reducer *r, Nodes group) {
    int64_t width = blocking_for(r->machine, element_of(group.items[0])).lanes;
    const Node *end = range_end(first_index(group.items[0]));
    while (width > FEW_TERMS && end->op == OP_CONSTANT && end->value.i <= width / 2) width /= 2;
    return width;
}

static Nodes identities(const Reducer *r, Nodes group, size_t each) {
    Nodes vectors = nodes_sized(r->cx, group.count * each);
    for (size_t i = 0; i < vectors.count; i++)
        vectors.items[i] =
            as_vector(r->cx, identity_of(r->cx, group.items[i / each]), width_for(r, group));
    return vectors;
}

/* Adds the terms from `first` to `end` a vector at a time. */
static Nodes accumulate_rest(const Reducer *r, Nodes group, Node *first, Node *end, Nodes totals,
                             Nodes *out) {
    Node *depth = first_index(group.items[0]);
    Node *width = ir_index(r->cx, lanes_of(totals.items[0]));
    Node *start = ir_loop_variable(r->cx, depth->text, first, end, width);
    return accumulate_vectors(r, group, depth, start, totals, out);
}

static Nodes totals_of_row(const Reducer *r, Nodes group, Node *end, Nodes *out) {
    Context *cx = r->cx;
    Node *depth = first_index(group.items[0]);
    size_t parts = partial_count(r, group.items[0]);
    Node *zero = ir_index(cx, 0);
    Node *step = ir_index(cx, (int64_t)parts * width_for(r, group));
    Node *whole = ir_name(cx, out, "whole", whole_steps(cx, end, step->value.i));
    Nodes partial = identities(r, group, parts);
    Node *start = ir_loop_variable(cx, depth->text, zero, whole, step);
    if (whole != zero) partial = accumulate_vectors(r, group, depth, start, partial, out);
    for (; parts > 1; parts /= 2) {
        partial.count /= 2;
        for (size_t i = 0; i < partial.count; i++)
            partial.items[i] = combined(cx, group.items[2 * i / parts], partial.items[2 * i],
                                        partial.items[2 * i + 1]);
    }
    if (index_is_multiple(cx, end, step->value.i)) return partial;
    return accumulate_rest(r, group, whole, end, partial, out);
}

/* A row of a few whole vectors needs no loop. */
static Nodes totals_of_block(const Reducer *r, Nodes group, int64_t length, Nodes *out) {
    Context *cx = r->cx;
    Node *depth = first_index(group.items[0]);
    Lanes lanes = lanes_new(cx, width_for(r, group), NULL);
    size_t vectors = (size_t)(length / lanes.width);
    Nodes terms = {0};
    for (size_t i = 0; i < group.count * vectors; i++) {
        Node *position = index_offset(cx, lanes.index, (int64_t)(i % vectors) * lanes.width);
        nodes_push(cx, &terms, ir_replace(cx, ir_last(group.items[i / vectors]), depth, position));
    }
    widen(cx, r->machine, lanes, terms, out);
    Nodes totals = nodes_sized(cx, group.count);
    for (size_t i = 0; i < terms.count; i++) {
        Node **total = &totals.items[i / vectors];
        Node *term = as_vector(cx, terms.items[i], lanes.width);
        *total = *total ? combined(cx, group.items[i / vectors], *total, term) : term;
    }
    return totals;
}

static Nodes totals_in_lanes(const Reducer *r, Nodes group, Nodes *out);

static bool is_block(const Reducer *r, Node *reduction) {
    enum { MOST_VECTORS = 8 };
    const Node *end = range_end(first_index(reduction));
    int64_t width = blocking_for(r->machine, element_of(reduction)).lanes;
    return end->op == OP_CONSTANT && end->value.i > 0 && end->value.i % width == 0 &&
           end->value.i <= MOST_VECTORS * width && !match_scaled(r->cx, reduction, &(Scaled){0});
}

/* As totals_in_lanes, for one reduction that stands in the term of another; or for several, if they
 * are alike, which then share their loads. */
static Nodes inner_totals(const Reducer *r, Nodes inner, Nodes *out) {
    Context *cx = r->cx;
    share_loops(cx, inner);
    Node *first = inner.items[0];
    bool is_dot = is_dot_block(cx, first);
    size_t alike = 1;
    while (alike < inner.count && share_a_loop(first, inner.items[alike]) &&
           is_dot_block(cx, inner.items[alike]) == is_dot &&
           is_block(r, inner.items[alike]) == is_block(r, first))
        alike++;
    Nodes group = {.items = inner.items, .count = alike};
    Nodes totals = is_dot ? dot_blocks(cx, r->machine, group, out)
                   : is_block(r, first)
                       ? totals_of_block(r, group, range_end(first_index(first))->value.i, out)
                       : totals_in_lanes(r, group, out);
    if (alike == inner.count) return totals;
    Nodes rest = {.items = inner.items + alike, .count = inner.count - alike};
    rest = inner_totals(r, rest, out);
    nodes_append(cx, &totals, rest.items, rest.count);
    return totals;
}

/* A scale in every lane. Spreading its factors as they are loaded takes no shuffle. */
static Node *spread_scale(const Reducer *r, Node *scale, int64_t width, Nodes *out) {
    Context *cx = r->cx;
    if (scale->op == OP_MUL) {
        Node *left = spread_scale(r, scale->args[0], width, out);
        return IR(cx, OP_MUL, left, spread_scale(r, scale->args[1], width, out));
    }
    if (scale->op == OP_CAST && scale->args[1]->op == OP_AT)
        return ir_cast(cx, element_of(scale), spread_scale(r, scale->args[1], width, out));
    return as_vector(cx, widen_scalar(cx, r->machine, scale, out), width);
}

/* A loop over the first index, which scales the lanes of each inner reduction and adds them. */
static Nodes totals_of_nest(const Reducer *r, Nodes group, Node *end, Nodes *out) {
    Context *cx = r->cx;
    Node *depth = first_index(group.items[0]);
    Node *index = ir_index_variable(cx, depth->text, end);
    /* One rewriter for all, so that they go on sharing their inner indices. */
    Rewriter renamer = {.cx = cx};
    map_put(cx, &renamer.done, depth, index);
    Nodes scales = nodes_sized(cx, group.count);
    Nodes inner = nodes_sized(cx, group.count);
    for (size_t i = 0; i < group.count; i++) {
        Scaled scaled;
        match_scaled(cx, group.items[i], &scaled);
        inner.items[i] = rewrite(&renamer, scaled.inner);
        if (scaled.scale) scales.items[i] = rewrite(&renamer, scaled.scale);
    }
    Nodes body = {0};
    Nodes next = inner_totals(r, inner, &body);
    Nodes initial = nodes_sized(cx, group.count);
    for (size_t i = 0; i < group.count; i++)
        initial.items[i] = as_vector(cx, identity_of(cx, group.items[i]), lanes_of(next.items[i]));
    Accumulation loop = begin_accumulation(cx, initial, index);
    loop.body = body;
    for (size_t i = 0; i < group.count; i++) {
        Node *term = ir_cast(cx, element_of(group.items[i]), next.items[i]);
        if (scales.items[i]) {
            Node *scale = spread_scale(r, scales.items[i], lanes_of(term), &loop.body);
            term = IR(cx, OP_MUL, scale, term);
            *r->scales_parts |= element_is_float(element_of(term));
        }
        next.items[i] = combined(cx, group.items[i], loop.totals.items[i], term);
    }
    return end_accumulation(cx, &loop, next, out);
}

/* A row in runs of this length is a nest, and then what is left over. */
static Nodes totals_of_runs(const Reducer *r, Nodes group, Node *end, int64_t length, Nodes *out) {
    Context *cx = r->cx;
    Node *depth = first_index(group.items[0]);
    Node *step = ir_index(cx, length);
    Node *runs = index_div(cx, index_max(cx, end, ir_index(cx, 0)), step);
    Node *indices[2] = {ir_index_variable(cx, "run", runs)};
    indices[1] = ir_index_variable(cx, depth->text, step);
    Rewriter renamer = {.cx = cx};
    map_put(cx, &renamer.done, depth,
            index_add(cx, index_scale(cx, indices[0], length), indices[1]));
    Nodes nests = nodes_sized(cx, group.count);
    for (size_t i = 0; i < group.count; i++)
        nests.items[i] = ir_reduce(cx, (Op)group.items[i]->value.i, indices, 2,
                                   rewrite(&renamer, ir_last(group.items[i])));
    Nodes totals = totals_of_nest(r, nests, runs, out);
    if (index_is_multiple(cx, end, length)) return totals;
    Node *whole = ir_name(cx, out, "whole", whole_steps(cx, end, length));
    for (size_t i = 0, alike = 1; i < group.count; i += alike) {
        for (alike = 1; i + alike < group.count; alike++)
            if (totals.items[i + alike]->type != totals.items[i]->type) break;
        Nodes last = accumulate_rest(r, (Nodes){.items = group.items + i, .count = alike}, whole,
                                     end, (Nodes){.items = totals.items + i, .count = alike}, out);
        for (size_t j = 0; j < alike; j++) totals.items[i + j] = last.items[j];
    }
    return totals;
}

/* The length of the runs that a row is best taken in: 0 for none, and 1 if it is a nest already. */
static int64_t run_length(const Reducer *r, Node *reduction) {
    if (match_scaled(r->cx, reduction, &(Scaled){0})) return 1;
    int64_t width = blocking_for(r->machine, element_of(reduction)).lanes;
    int64_t run = scaled_run_length(r->cx, ir_last(reduction), first_index(reduction));
    if (run > width && run % width == 0) return run;
    return reduction->value.i == OP_ADD && is_byte_product(ir_last(reduction))
               ? r->machine->vector_bytes
               : 0;
}

/* For each reduction of a group, a vector whose lanes combine to its total. */
static Nodes totals_in_lanes(const Reducer *r, Nodes group, Nodes *out) {
    Context *cx = r->cx;
    int64_t run = run_length(r, group.items[0]);
    Nodes alike = {0};
    Nodes others = {0};
    nodes_push(cx, &alike, group.items[0]);
    for (size_t i = 1; i < group.count; i++)
        nodes_push(cx, run_length(r, group.items[i]) == run ? &alike : &others, group.items[i]);
    Node *end = widen_scalar(cx, r->machine, range_end(first_index(group.items[0])), out);
    Nodes own = run == 0   ? totals_of_row(r, alike, end, out)
                : run == 1 ? totals_of_nest(r, alike, end, out)
                           : totals_of_runs(r, alike, end, run, out);
    if (!others.count) return own;
    others = totals_in_lanes(r, others, out);
    Nodes totals = nodes_sized(cx, group.count);
    for (size_t i = 0, taken = 0; i < group.count; i++)
        totals.items[i] = taken < alike.count && group.items[i] == alike.items[taken]
                              ? own.items[taken++]
                              : others.items[i - taken];
    return totals;
}

Nodes reduce_along_lanes(const Reducer *r, Nodes group, Nodes totals, Nodes *out) {
    Context *cx = r->cx;
    Nodes partial = totals_in_lanes(r, group, out);
    Nodes folded = {0};
    for (size_t i = 0; i < group.count; i++) {
        Node *total = fold_lanes(cx, group.items[i], partial.items[i]);
        if (totals.items[i]->op != OP_CONSTANT)
            total = combined(cx, group.items[i], totals.items[i], total);
        nodes_push(cx, &folded, ir_let(cx, out, "total", total));
    }
    return folded;
}

Node *reduction_along_lanes(Context *cx, Node *reduction) {
    for (Scaled scaled; match_scaled(cx, reduction, &scaled);) reduction = scaled.inner;
    Node *term = ir_last(reduction);
    Node *depth = first_index(reduction);
    bool is_short = range_end(depth)->op == OP_CONSTANT && range_end(depth)->value.i <= FEW_TERMS;
    bool is_possible = !ir_contains(cx, term, OP_REDUCE) && can_widen(cx, term, depth);
    return is_possible && !is_short ? reduction : NULL;
}
