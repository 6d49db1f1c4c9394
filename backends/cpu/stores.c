/* stores.c: the loops of one write. One with a reduction takes several vectors at a time, and keeps
 * them in registers. */
#include "backends/cpu/stores.h"

#include "backends/cpu/blocking.h"
#include "backends/cpu/prepare.h"
#include "backends/cpu/region.h"
#include "backends/cpu/store_plan.h"
#include "backends/cpu/widen.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* A long chain of arithmetic fills the processor's window, so that it stops loading far ahead. */
enum { ELEMENTS_AHEAD = 256, SHORT_ROW = 512 };

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    StorePlan plan;
} Writer;

/* Each element is (offset, value), with the write's indices still in both. */
typedef struct {
    Node *buffer;
    Nodes offsets, values;
} Stores;

/* The stores for each of `count` values of an index: first, first + step... */
static Stores unroll(Context *cx, Stores stores, Node *index, Node *first, int64_t step,
                     int64_t count) {
    size_t total = stores.values.count * (size_t)count;
    Stores unrolled = {stores.buffer, nodes_sized(cx, total), nodes_sized(cx, total)};
    for (size_t i = 0; i < total; i++) {
        size_t from = i / (size_t)count;
        Node *position = index_offset(cx, first, (int64_t)i % count * step);
        unrolled.offsets.items[i] = ir_replace(cx, stores.offsets.items[from], index, position);
        unrolled.values.items[i] = ir_replace(cx, stores.values.items[from], index, position);
    }
    return unrolled;
}

static Node *store_statements(Context *cx, Stores lowered, Lanes lanes) {
    Nodes out = {0};
    for (size_t i = 0; i < lowered.values.count; i++) {
        Node *value = lowered.values.items[i];
        if (lanes.index) value = as_vector(cx, value, lanes.width);
        Node *operands[] = {lowered.buffer, lowered.offsets.items[i], value, lanes.count};
        nodes_push(cx, &out, ir_make(cx, (Head){.op = OP_STORE}, operands, lanes.count ? 4 : 3));
    }
    return ir_block(cx, out);
}

/* The scalar by which each of several vectors is either a finished total or something more, or
 * null. One jump is then cheaper than the selects. */
static Node *common_choice(Nodes values) {
    for (size_t i = 0; i < values.count; i++) {
        const Node *value = values.items[i];
        if (value->op != OP_SELECT || value->args[0]->op != OP_SPLAT ||
            value->args[0] != values.items[0]->args[0] || value->args[2]->op != OP_VAR)
            return NULL;
    }
    return values.count > 1 ? values.items[0]->args[0]->args[0] : NULL;
}

/* `count` results, or vectors of them, from `first` on along the index. */
static void store_block(const Writer *w, Stores stores, Node *index, Node *first, int64_t count,
                        Lanes lanes, Nodes *out) {
    Context *cx = w->cx;
    if (index)
        stores = unroll(cx, stores, index, lanes.index ? index_add(cx, first, lanes.index) : first,
                        lanes.width, count);
    for (size_t i = 0; lanes.index && i < stores.offsets.count; i++)
        stores.offsets.items[i] = index_sub(cx, stores.offsets.items[i], lanes.index);
    widen(cx, w->machine, (Lanes){0}, stores.offsets, out);
    widen(cx, w->machine, lanes, stores.values, out);
    Node *choice = common_choice(stores.values);
    if (!choice) {
        nodes_push(cx, out, store_statements(cx, stores, lanes));
        return;
    }
    Node *sides[2];
    for (size_t side = 0; side < 2; side++) {
        Stores chosen = {.buffer = stores.buffer, .offsets = stores.offsets};
        for (size_t i = 0; i < stores.values.count; i++)
            nodes_push(cx, &chosen.values, stores.values.items[i]->args[side + 1]);
        sides[side] = store_statements(cx, chosen, lanes);
    }
    nodes_push(cx, out, IR(cx, OP_IF, choice, sides[0], sides[1]));
}

static Lanes lanes_for(const Writer *w, int64_t width, Node *count) {
    return width > 1 ? lanes_new(w->cx, width, count)
                     : (Lanes){.width = 1, .shares_loops = w->plan.jammed > 1};
}

static Node *lower_scalar(const Writer *w, Node *expression, Nodes *out) {
    return widen_scalar(w->cx, w->machine, expression, out);
}

/* From `first` to `end` a vector at a time, of which the last may be short. */
static void store_rest(const Writer *w, Stores stores, Node *index, int64_t width, Node *first,
                       Node *end, Nodes *out) {
    Context *cx = w->cx;
    Node *start = ir_loop_variable(cx, index->text, first, end, ir_index(cx, width));
    Nodes body = {0};
    bool is_even = index_is_multiple(cx, end, width);
    Node *count = is_even ? NULL : ir_name(cx, &body, "count", ir_span_length(cx, start));
    store_block(w, stores, index, start, 1, lanes_for(w, width, count), &body);
    if (!is_single_trip(cx, start)) {
        nodes_push(cx, out, ir_for(cx, start, body));
        return;
    }
    /* A branch compiles much faster than a loop. */
    Node *once = ir_replace(cx, ir_block(cx, body), start, first);
    nodes_push(cx, out, ir_if_less(cx, first, end, once));
}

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
        Node *value = lower_scalar(w, lets.items[i]->args[1], out);
        nodes_push(cx, out, IR(cx, OP_LET, lets.items[i]->args[0], value));
    }
    stores.values = values;
    return stores;
}

/* Whole blocks of jammed vectors, then the rest. */
static void store_along(const Writer *w, Stores stores, Node *index, Nodes *out) {
    int64_t width = w->plan.width;
    int64_t jammed = w->plan.jammed;
    Context *cx = w->cx;
    Node *zero = ir_index(cx, 0);
    Node *end = lower_scalar(w, range_end(index), out);
    bool is_light = jammed > 1 || arithmetic_cost(cx, stores.values.items[0]) <= LIGHT_WORK;
    int64_t longest = (is_light ? JAMMED : 2) * width;
    if (end->op == OP_CONSTANT && end->value.i % width == 0 && end->value.i <= longest) {
        store_block(w, stores, index, zero, end->value.i / width, lanes_for(w, width, NULL), out);
        return;
    }
    stores = hoisted(w, stores, index, out);
    bool is_long_chain = width > 1 && is_heavy(cx, stores.values.items[0], index);
    bool streams = is_long_chain && !index_proves_le(cx, end, ir_index(cx, SHORT_ROW));
    /* Two registers' worth in each operation interleaves two chains of dependent steps. */
    if (is_long_chain && w->machine->splits_wide_vectors &&
        !index_proves_le(cx, end, ir_index(cx, width)))
        width *= 2;
    Node *step = ir_index(cx, width * jammed);
    Node *whole = end;
    if (index_proves_lt(cx, end, ir_index(cx, JAMMED * width)))
        whole = zero;
    else if (!index_is_multiple(cx, end, width * jammed))
        whole = index_mul(cx, index_div(cx, index_max(cx, end, zero), step), step);
    bool has_rest = whole != end;
    if (whole != zero) {
        whole = ir_name(cx, out, "whole", whole);
        Node *start = ir_loop_variable(cx, index->text, zero, whole, step);
        Nodes body = {0};
        if (streams) {
            Node *ahead = index_offset(cx, start, ELEMENTS_AHEAD);
            prefetch_run(cx, stores.values.items[0], index, ahead, width, &body);
            prefetch_memory(cx, stores.buffer, stores.offsets.items[0], index, ahead, width, &body);
        }
        store_block(w, stores, index, start, jammed, lanes_for(w, width, NULL), &body);
        nodes_push(cx, out, ir_for(cx, start, body));
    }
    if (has_rest) store_rest(w, stores, index, w->plan.width, whole, end, out);
}

/* Whether all that is left to store is a block of reductions that fits the registers. */
static bool fits_registers(const Writer *w, Stores stores, Node *row, Node *column, int64_t width) {
    Node *rows = range_end(row);
    Node *columns = range_end(column);
    if (width == 1 || rows->op != OP_CONSTANT || columns->op != OP_CONSTANT ||
        columns->value.i % width)
        return false;
    int64_t vectors = columns->value.i / width;
    return vectors <= JAMMED && rows->value.i < w->machine->vector_registers &&
           (rows->value.i + 1) * vectors < w->machine->vector_registers &&
           ir_contains(w->cx, stores.values.items[0], OP_REDUCE);
}

static Node *whole_vectors_of(const Writer *w, Node *length, Nodes *out) {
    Context *cx = w->cx;
    if (index_is_multiple(cx, length, w->plan.width)) return length;
    Node *count =
        index_div(cx, index_max(cx, length, ir_index(cx, 0)), ir_index(cx, w->plan.width));
    return ir_name(cx, out, "whole", index_scale(cx, count, w->plan.width));
}

/* Computes a square at (i, j) along the rows, and turns it in registers. */
static Nodes store_square(const Writer *w, Stores stores, Node *row, Node *column, Node *i,
                          Node *j) {
    Context *cx = w->cx;
    Lanes lanes = lanes_new(cx, w->plan.width, NULL);
    Stores along_rows = unroll(cx, stores, row, index_add(cx, i, lanes.index), 1, 1);
    Nodes values = unroll(cx, along_rows, column, j, 1, w->plan.width).values;
    Nodes offsets =
        unroll(cx, unroll(cx, stores, column, j, 1, 1), row, i, 1, w->plan.width).offsets;
    Nodes body = {0};
    widen(cx, w->machine, lanes, values, &body);
    widen(cx, w->machine, (Lanes){0}, offsets, &body);
    for (size_t n = 0; n < values.count; n++)
        values.items[n] =
            ir_let(cx, &body, "column", as_vector(cx, values.items[n], w->plan.width));
    transpose_vectors(cx, values, &body);
    for (size_t n = 0; n < values.count; n++)
        nodes_push(cx, &body, IR(cx, OP_STORE, stores.buffer, offsets.items[n], values.items[n]));
    return body;
}

/* Whole squares, then the edges. These are few, so scalar code will do unless there is much work.
 */
static void store_transposed(const Writer *w, Stores stores, Node *row, Node *column, Nodes *out) {
    Context *cx = w->cx;
    Node *zero = ir_index(cx, 0);
    Node *step = ir_index(cx, w->plan.width);
    Node *rows = lower_scalar(w, range_end(row), out);
    Node *columns = lower_scalar(w, range_end(column), out);
    Node *whole_rows = whole_vectors_of(w, rows, out);
    Node *whole_columns = whole_vectors_of(w, columns, out);
    Node *j = ir_loop_variable(cx, column->text, zero, whole_columns, step);
    Node *i = ir_loop_variable(cx, row->text, zero, whole_rows, step);
    nodes_push(cx, out, loop_of(cx, j, ir_for(cx, i, store_square(w, stores, row, column, i, j))));
    if (whole_rows == rows && whole_columns == columns) return;

    Node *first_row = whole_columns == columns ? whole_rows : zero;
    i = ir_loop_variable(cx, row->text, first_row, rows, ir_index(cx, 1));
    Nodes body = {0};
    Node *first = IR(cx, OP_SELECT, is_less(cx, i, whole_rows), whole_columns, zero);
    bool is_light = arithmetic_cost(cx, stores.values.items[0]) <= LIGHT_WORK;
    store_rest(w, unroll(cx, stores, row, i, 1, 1), column, is_light ? 1 : w->plan.width, first,
               columns, &body);
    nodes_push(cx, out, ir_for(cx, i, body));
}

static void store_all(const Writer *w, Stores stores, Nodes indices, Nodes *out) {
    Context *cx = w->cx;
    if (!indices.count) {
        store_block(w, stores, NULL, NULL, 1, (Lanes){0}, out);
        return;
    }
    Node *outer = indices.items[0];
    Node *inner = indices.items[indices.count - 1];
    Nodes rest = {.items = indices.items + 1, .count = indices.count - 1};
    if (indices.count == 1) {
        store_along(w, stores, inner, out);
    } else if (indices.count == 2 && fits_registers(w, stores, outer, inner, w->plan.width)) {
        store_all(w, unroll(cx, stores, outer, ir_index(cx, 0), 1, range_end(outer)->value.i), rest,
                  out);
    } else if (indices.count == 2 && w->plan.transposes) {
        store_transposed(w, stores, outer, inner, out);
    } else {
        Node *index = ir_index_variable(cx, outer->text, lower_scalar(w, range_end(outer), out));
        Nodes body = {0};
        store_all(w, unroll(cx, stores, outer, index, 1, 1), rest, &body);
        nodes_push(cx, out, ir_for(cx, index, body));
    }
}

/* Rows that follow one another in every buffer are one long row, which has one ragged end. Whether
 * they do may be known only at run time, and then the same loops serve both ways. */
static Stores join_rows(const Writer *w, Stores stores, Nodes indices, Nodes *out) {
    Context *cx = w->cx;
    Node **column = &indices.items[indices.count - 1];
    for (size_t axis = indices.count - 1; axis-- > 0;) {
        Node *row = indices.items[axis];
        Node *length = range_end(*column);
        Node *pitch = index_stride(cx, stores.offsets.items[0], row);
        if (!pitch || index_proves_lt(cx, length, pitch) || ir_contains(cx, length, OP_AT) ||
            ir_contains(cx, range_end(row), OP_AT) ||
            index_is_multiple(cx, length, w->plan.width) ||
            !reads_flat(cx, stores.values.items[0], row, *column, pitch))
            break;
        Node *is_joined =
            length == pitch ? ir_number(cx, TYPE_BOOL, 1) : IR(cx, OP_EQ, length, pitch);
        Node *rows = IR(cx, OP_SELECT, is_joined, ir_index(cx, 1), range_end(row));
        length = IR(cx, OP_SELECT, is_joined, index_mul(cx, range_end(row), length), length);
        rows = ir_name(cx, out, "rows", lower_scalar(w, rows, out));
        length = ir_name(cx, out, "length", lower_scalar(w, length, out));
        indices.items[axis] = ir_index_variable(cx, row->text, rows);
        stores = unroll(cx, stores, row, indices.items[axis], 1, 1);
        Node *longer = ir_index_variable(cx, (*column)->text, length);
        stores = unroll(cx, stores, *column, longer, 1, 1);
        *column = longer;
    }
    return stores;
}

void lower_write(Context *cx, const CpuMachine *machine, const Node *write, Nodes *out) {
    Region region = region_of(cx, write);
    Stores stores = {.buffer = region.buffer};
    nodes_push(cx, &stores.offsets,
               index_flatten(cx, region.buffer,
                             written_position(cx, write->args[1], write->args[2]).items));
    nodes_push(cx, &stores.values, with_shared_loops(cx, region.element));
    Nodes moving = {0};
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *index = region.indices.items[axis];
        if (index_proves_le(cx, range_end(index), ir_index(cx, 0))) return;
        if (is_integer_constant(range_end(index), 1))
            stores = unroll(cx, stores, index, ir_index(cx, 0), 1, 1);
        else
            nodes_push(cx, &moving, index);
    }
    Writer w = {.cx = cx, .machine = machine};
    if (moving.count) {
        Node *value = with_reciprocals(cx, stores.values.items[0], moving.items[moving.count - 1]);
        stores.values.items[0] = value;
        w.plan = plan_stores(cx, machine, stores.buffer, stores.offsets.items[0], value, moving);
        if (w.plan.width > 1) stores = join_rows(&w, stores, moving, out);
    }
    if (!moving.count && !is_own_buffer(stores.buffer) && stores.offsets.items[0]->variables &&
        ir_contains(cx, region.element, OP_AT) && !ir_contains(cx, region.element, OP_REDUCE))
        EXPLAIN(cx, cx->here, "vectorize", "kept '%s' scalar: it is written one element at a time",
                stores.buffer->text);
    store_all(&w, stores, moving, out);
}
