/* rows.c: the loops along one row of a write. */
#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/loops/prepare.h"
#include "backends/cpu/loops/writer.h"
#include "backends/cpu/region.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "runtime/cpu.h"

/* A long chain of arithmetic fills the processor's window, so that it stops loading far ahead. */
enum { ELEMENTS_AHEAD = 256, SHORT_ROW = 512 };

/* Whether a row is read in order, and costs more than its loads. */
static bool is_heavy(Context *cx, Node *value, Node *index) {
    return arithmetic_cost(cx, value) > LIGHT_WORK && !ir_contains(cx, value, OP_REDUCE) &&
           strided_access_count(cx, value, index) == 0;
}

static Stores hoisted(const Writer *w, Stores stores, Node *index, Nodes *out) {
    Context *cx = w->cx;
    Nodes values = nodes_sized(cx, stores.values.count);
    Nodes lets = {0};
    for (size_t i = 0; i < stores.values.count; i++)
        values.items[i] = hoist_invariants(cx, stores.values.items[i], index, &lets);
    for (size_t i = 0; i < lets.count; i++) {
        Node *value = scalar_of(w, lets.items[i]->args[1], out);
        nodes_push(cx, out, IR(cx, OP_LET, lets.items[i]->args[0], value));
    }
    stores.values = values;
    return stores;
}

/* Scalar results that share a pass are taken from far apart. The rows of each then make one long
 * run of memory, and the hardware fetches several of those faster than it does one. */
static void store_apart(const Writer *w, Stores stores, Node *index, Node *end, Nodes *out) {
    Context *cx = w->cx;
    Node *zero = ir_index(cx, 0);
    int64_t jammed = w->plan.jammed;
    Node *share =
        ir_name(cx, out, "share", index_div(cx, index_max(cx, end, zero), ir_index(cx, jammed)));
    if (share != zero) {
        Node *first = ir_index_variable(cx, index->text, share);
        Stores apart = {.buffer = stores.buffer};
        for (int64_t i = 0; i < jammed; i++) {
            Node *position = index_add(cx, first, index_scale(cx, share, i));
            Stores one = unrolled(cx, stores, index, position, 1, 1);
            nodes_append(cx, &apart.offsets, one.offsets.items, one.offsets.count);
            nodes_append(cx, &apart.values, one.values.items, one.values.count);
        }
        Nodes body = {0};
        store_block(w, apart, NULL, NULL, 1, lanes_for(w, 1, NULL), &body);
        nodes_push(cx, out, ir_for(cx, first, body));
    }
    if (!index_is_multiple(cx, end, jammed))
        store_rest(w, stores, index, 1, index_scale(cx, share, jammed), end, out);
}

/* The loop from `first` to `end`, in steps of `count` vectors. */
static void store_steps(const Writer *w, Stores stores, Node *index, Node *first, Node *end,
                        int64_t count, Nodes *out) {
    Context *cx = w->cx;
    int64_t width = w->plan.width;
    /* Several registers' worth in each operation interleaves their chains of dependent steps. */
    if (w->plan.jammed == 1 && count > 1 && !w->plan.pairs && w->machine->splits_wide_vectors) {
        width *= count;
        count = 1;
    }
    Node *start = ir_loop_variable(cx, index->text, first, end, ir_index(cx, count * width));
    Nodes body = {0};
    store_block(w, stores, index, start, count, lanes_for(w, width, NULL), &body);
    nodes_push(cx, out, ir_for(cx, start, body));
}

static Node *rounded_down(Context *cx, Node *length, int64_t step) {
    return index_is_multiple(cx, length, step) ? length : whole_steps(cx, length, step);
}

static bool has_quick_masks(const Writer *w) { return w->machine->features & TL_CPU_AVX512F; }

/* One loop, and so one copy of the code, for the elements before `head` and from `tail` on. The
 * head is whole vectors that overlap, since a mask would not keep a store off the next line. */
static void store_edges(const Writer *w, Stores stores, Node *index, Node *head, Node *tail,
                        Node *end, Nodes *out) {
    Context *cx = w->cx;
    Node *width = ir_index(cx, w->plan.width);
    Node *before = ir_name(cx, out, "before", index_round_up(cx, head, w->plan.width));
    Node *step = ir_loop_variable(cx, "edge", ir_index(cx, 0),
                                  index_add(cx, before, index_sub(cx, end, tail)), width);
    Nodes body = {0};
    Node *in_head = index_min(cx, step, index_sub(cx, head, width));
    Node *in_tail = index_add(cx, tail, index_sub(cx, step, before));
    Writer edges = *w;
    if (!has_quick_masks(w)) {
        /* A row that bypasses must not reach back into its last whole line. */
        Node *last = index_sub(cx, end, index_min(cx, end, width));
        in_tail = IR(cx, OP_SELECT, w->bypasses, in_tail, index_min(cx, in_tail, last));
    }
    Node *start = ir_let(cx, &body, index->text,
                         IR(cx, OP_SELECT, IR(cx, OP_LT, step, before), in_head, in_tail));
    Node *count = ir_let(cx, &body, "count", IR(cx, OP_MIN, IR(cx, OP_SUB, end, start), width));
    edges.bypasses = NULL;
    if (!has_quick_masks(w)) edges.is_whole = IR(cx, OP_EQ, count, width);
    store_block(&edges, stores, index, start, 1, lanes_for(w, w->plan.width, count), &body);
    nodes_push(cx, out, ir_for(cx, step, body));
}

/* A store that misses the caches holds up those that bypass them, so the ragged ends of this row
 * and the next are fetched ahead. */
static Node *edge_fetches(Context *cx, Node *buffer, Node *tail, Node *next, Node *length,
                          Node *line) {
    Node *last = index_offset(cx, index_add(cx, next, length), -1);
    Node *places[] = {tail, next, index_add(cx, next, line), last};
    Nodes fetches = {0};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        nodes_push(cx, &fetches, IR(cx, OP_PREFETCH, buffer, places[i]));
    return ir_block(cx, fetches);
}

/* How many of a row's elements lie before its first whole cache line. */
static Node *gap_to_line(const Writer *w, Stores stores, Node *index, Nodes *out) {
    Context *cx = w->cx;
    Node *offset =
        scalar_of(w, ir_replace(cx, stores.offsets.items[0], index, ir_index(cx, 0)), out);
    Node *place = IR(cx, OP_ADD, IR(cx, OP_PHASE, stores.buffer), offset);
    Node *line = ir_index(cx, line_length(element_of(stores.buffer)));
    return ir_let(cx, out, "gap", IR(cx, OP_MOD, IR(cx, OP_NEG, place), line));
}

/* Whole cache lines are stored past the caches, which then need not fetch them first. The ragged
 * ends of a short row would cost more than that saves. */
static void store_bypassing(const Writer *w, Stores stores, Node *index, Node *end, int64_t count,
                            Nodes *out) {
    enum { FEWEST_LINES = 8 };
    Context *cx = w->cx;
    Node *zero = ir_index(cx, 0);
    Node *line = ir_index(cx, line_length(element_of(stores.buffer)));
    Node *offset = scalar_of(w, ir_replace(cx, stores.offsets.items[0], index, zero), out);
    Node *gap = gap_to_line(w, stores, index, out);
    int64_t step = count * w->plan.width;
    int64_t unit = step > line->value.i ? step : line->value.i;
    Node *rest = index_mod(cx, end, ir_index(cx, unit));
    Node *is_even = IR(cx, OP_EQ, index_add(cx, gap, rest), zero);
    Node *is_long = IR(cx, OP_LE, index_scale(cx, line, FEWEST_LINES), end);
    Writer lines = *w;
    lines.bypasses =
        ir_let(cx, out, "bypasses", IR(cx, OP_AND, w->bypasses, IR(cx, OP_OR, is_even, is_long)));
    Node *has_head = IR(cx, OP_AND, lines.bypasses, IR(cx, OP_NE, gap, zero));
    Node *head =
        ir_let(cx, out, "head", IR(cx, OP_SELECT, has_head, index_add(cx, gap, line), zero));
    Node *whole = rounded_down(cx, index_sub(cx, end, head), unit);
    Node *tail = ir_let(cx, out, "tail", index_add(cx, head, whole));
    Node *is_ragged = IR(cx, OP_AND, lines.bypasses, IR(cx, OP_NOT, is_even));
    Node *fetches = edge_fetches(cx, stores.buffer, index_add(cx, offset, tail),
                                 index_add(cx, offset, w->pitch ? w->pitch : end), end, line);
    nodes_push(cx, out, IR(cx, OP_IF, is_ragged, fetches, ir_block(cx, (Nodes){0})));
    store_steps(&lines, stores, index, head, tail, count, out);
    store_edges(&lines, stores, index, head, tail, end, out);
}

/* Without mask registers, a store of some lanes is slow. So the last vector of a row overlaps the
 * one before, if there is one, and if the row is not changed in place. */
static void store_end(const Writer *outer, Stores stores, Node *index, Node *first, Node *end,
                      Nodes *out) {
    Context *cx = outer->cx;
    Writer w = *outer;
    Node *value = stores.values.items[0];
    Node *width = ir_index(cx, w.plan.width);
    if (has_quick_masks(&w) || w.plan.width == 1 || index_is_multiple(cx, end, w.plan.width) ||
        index_proves_lt(cx, end, width) || ir_mentions(cx, value, stores.buffer) ||
        !reads_in_order(cx, value, index)) {
        store_rest(&w, stores, index, w.plan.width, first, end, out);
        return;
    }
    Node *step = ir_loop_variable(cx, index->text, first, end, width);
    Node *count = ir_name(cx, out, "count", index_min(cx, end, width));
    w.is_whole = IR(cx, OP_EQ, count, width);
    Nodes body = {0};
    Node *start = ir_let(cx, &body, index->text, index_min(cx, step, index_sub(cx, end, count)));
    store_block(&w, stores, index, start, 1, lanes_for(&w, w.plan.width, count), &body);
    nodes_push(cx, out, ir_for(cx, step, body));
}

/* A long row of heavy work fetches for itself, if no tile has planned its traffic. */
static Stores with_own_fetches(Context *cx, Stores stores, Node *index) {
    Node *ahead = index_offset(cx, index, ELEMENTS_AHEAD);
    prefetch_run(cx, stores.values.items[0], index, ahead, 1, &stores.fetches);
    prefetch_memory(cx, stores.buffer, stores.offsets.items[0], index, ahead, 1, &stores.fetches);
    return stores;
}

void store_along(const Writer *outer, Stores stores, Node *index, Nodes *out) {
    Context *cx = outer->cx;
    Writer w = *outer;
    w.bypasses = NULL;
    int64_t width = w.plan.width;
    int64_t count = w.plan.jammed;
    Node *zero = ir_index(cx, 0);
    Node *end = scalar_of(&w, range_end(index), out);
    bool is_light = count > 1 || arithmetic_cost(cx, stores.values.items[0]) <= LIGHT_WORK;
    int64_t longest = (is_light ? JAMMED : 2) * width;
    if (end->op == OP_CONSTANT && end->value.i % width == 0 && end->value.i <= longest) {
        if (outer->bypasses && end->value.i % line_length(element_of(stores.buffer)) == 0) {
            Node *is_even = IR(cx, OP_EQ, gap_to_line(&w, stores, index, out), zero);
            w.bypasses = IR(cx, OP_AND, outer->bypasses, is_even);
        }
        store_block(&w, stores, index, zero, end->value.i / width, lanes_for(&w, width, NULL), out);
        return;
    }
    stores = hoisted(&w, stores, index, out);
    if (width == 1 && count > 1) {
        store_apart(&w, stores, index, end, out);
        return;
    }
    bool is_long_chain = width > 1 && is_heavy(cx, stores.values.items[0], index);
    if (is_long_chain && !stores.fetches.count && !is_own_buffer(stores.buffer) &&
        !index_proves_le(cx, end, ir_index(cx, SHORT_ROW)))
        stores = with_own_fetches(cx, stores, index);
    bool takes_two = is_long_chain
                         ? w.machine->splits_wide_vectors
                         : width > 1 && count == 1 && (stores.fetches.count || outer->bypasses);
    if ((takes_two || w.plan.pairs) && width < MOST_LANES) count = 2;
    /* AVX2 gets through its vectors so quickly that two chains leave it waiting. */
    if (is_long_chain && takes_two && w.machine->vector_bytes == 32 && !w.plan.pairs) count = 4;
    if (index_proves_lt(cx, end, ir_index(cx, JAMMED * width))) {
        store_end(&w, stores, index, zero, end, out);
        return;
    }
    if (outer->bypasses) {
        store_bypassing(outer, stores, index, end, count, out);
        return;
    }
    Node *whole = rounded_down(cx, end, count * width);
    bool has_rest = whole != end;
    whole = ir_name(cx, out, "whole", whole);
    store_steps(&w, stores, index, zero, whole, count, out);
    if (has_rest) store_end(&w, stores, index, whole, end, out);
}
