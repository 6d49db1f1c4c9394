/* short_rows.c: rows that are shorter than a vector, of a fixed length, several to each vector.
 *   before: (write y O (map (over i 0 M) (over j 0 3) (add (at x i j) (at b j))))
 *   after:  for each 8 rows, 3 vectors, whose lanes have i + (8 k + lane) / 3 and (8 k + lane) % 3
 */
#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/loops/writer.h"
#include "backends/cpu/region.h"
#include "backends/cpu/values/lanes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* The vectors after which lanes and columns are in step again. */
static int64_t period_of(int64_t columns, int64_t width) {
    int64_t period = 1;
    while (period * width % columns) period++;
    return period;
}

/* The expression at the element that is `place` on from the start of row `first`. */
static Node *at_place(Context *cx, Node *expression, Node *row, Node *column, Node *first,
                      Node *place) {
    Node *length = range_end(column);
    Node *position[] = {index_add(cx, first, index_div(cx, place, length)), NULL};
    position[1] = index_mod(cx, place, length);
    return ir_substitute(cx, expression, (Node *[]){row, column}, position, 2);
}

static bool is_near(Context *cx, Node *at, Node *row, Node *column, int64_t width) {
    Node *offset = offset_of(cx, at);
    if (!ir_mentions(cx, offset, row) && !ir_mentions(cx, offset, column)) return true;
    Lanes lanes = lanes_new(cx, width, NULL);
    int64_t distances[MOST_LANES];
    return index_stride(cx, offset, row) && index_stride(cx, offset, column) &&
           lane_distances(cx, lanes, at_place(cx, offset, row, column, row, lanes.index),
                          distances);
}

/* An access whose columns lie far apart, as a choice among one for each column. */
static Node *column_by_column(Context *cx, Node *at, Node *column) {
    Node *chosen = ir_replace(cx, at, column, ir_index(cx, 0));
    for (int64_t j = 1; j < range_end(column)->value.i; j++) {
        Node *is_this =
            IR(cx, OP_EQ, ir_cast(cx, TYPE_I32, column), ir_number(cx, TYPE_I32, (double)j));
        chosen = IR(cx, OP_SELECT, is_this, ir_replace(cx, at, column, ir_index(cx, j)), chosen);
    }
    return chosen;
}

Node *across_short_rows(Context *cx, Stores stores, Node *row, Node *column, int64_t width) {
    enum { MOST_WORK = 96, OVERHEAD = 8 };
    Node *value = stores.values.items[0];
    Node *length = range_end(column);
    if (length->op != OP_CONSTANT || length->value.i >= width ||
        index_stride(cx, stores.offsets.items[0], row) != length ||
        index_stride(cx, stores.offsets.items[0], column) != ir_index(cx, 1) ||
        index_proves_lt(cx, range_end(row), ir_index(cx, width)) ||
        ir_contains(cx, value, OP_REDUCE) || !can_widen(cx, value, row) ||
        !can_widen(cx, value, column) ||
        period_of(length->value.i, width) * (arithmetic_cost(cx, value) + OVERHEAD) > MOST_WORK)
        return NULL;
    Nodes reads = accesses_of(cx, value, NULL);
    for (size_t i = 0; i < reads.count; i++) {
        Node *at = reads.items[i];
        if (is_near(cx, at, row, column, width)) continue;
        Node *first = ir_replace(cx, at, column, ir_index(cx, 0));
        if (length->value.i > FEW_TERMS || !is_near(cx, first, row, column, width)) return NULL;
        value = ir_replace(cx, value, at, column_by_column(cx, at, column));
    }
    return value;
}

void store_short_rows(const Writer *outer, Stores stores, Node *row, Node *column, Nodes *out) {
    Context *cx = outer->cx;
    Writer w = {.cx = cx, .machine = outer->machine, .plan = outer->plan};
    int64_t width = blocking_for(w.machine, element_of(stores.buffer)).lanes;
    int64_t period = period_of(range_end(column)->value.i, width);
    int64_t step = period * width / range_end(column)->value.i;
    Node *zero = ir_index(cx, 0);
    Node *rows = index_max(cx, scalar_of(&w, range_end(row), out), zero);
    Node *whole = ir_name(cx, out, "whole", whole_steps(cx, rows, step));
    Node *first = ir_loop_variable(cx, row->text, zero, whole, ir_index(cx, step));
    Node *value = across_short_rows(cx, stores, row, column, width);
    Node *start = at_place(cx, stores.offsets.items[0], row, column, first, zero);
    Lanes lanes = lanes_new(cx, width, NULL);
    Stores vectors = {.buffer = stores.buffer};
    for (int64_t place = 0; place < period * width; place += width) {
        nodes_push(cx, &vectors.offsets, index_offset(cx, start, place));
        nodes_push(cx, &vectors.values,
                   at_place(cx, value, row, column, first, index_offset(cx, lanes.index, place)));
    }
    Nodes body = {0};
    widen(cx, w.machine, (Lanes){0}, vectors.offsets, &body);
    widen(cx, w.machine, lanes, vectors.values, &body);
    store_lowered(&w, vectors, lanes, (Nodes){0}, &body);
    nodes_push(cx, out, ir_for(cx, first, body));
    if (index_is_multiple(cx, rows, step)) return;

    Node *last = ir_loop_variable(cx, row->text, whole, rows, ir_index(cx, 1));
    Nodes rest = {0};
    stores.fetches.count = 0;
    store_along(&w, unrolled(cx, stores, row, last, 1, 1), column, &rest);
    nodes_push(cx, out, ir_for(cx, last, rest));
}
