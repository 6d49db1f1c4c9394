/* stores.c: the loops of one write. One with a reduction takes several vectors at a time, and keeps
 * them in registers. */
#include "backends/cpu/loops/stores.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/loops/prepare.h"
#include "backends/cpu/loops/writer.h"
#include "backends/cpu/region.h"
#include "backends/cpu/together.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* How many vectors, or scalars, make a row of a matrix product's kernel; 0 for any other write. */
static int64_t kernel_width(const Writer *w, Stores stores, Node *row, Node *column) {
    Context *cx = w->cx;
    Nodes sums = ir_collect(cx, stores.values.items[0], OP_REDUCE);
    Node *rows = range_end(row);
    if (!sums.count || rows->op != OP_CONSTANT || rows->value.i >= w->machine->vector_registers)
        return 0;
    /* Each vector of a row takes a register for every row, and one for the operand. */
    for (int64_t vectors = 1; (rows->value.i + 1) * vectors < w->machine->vector_registers;
         vectors++)
        if (index_proves_le(cx, range_end(column), ir_index(cx, vectors * w->plan.width)))
            return vectors;
    return 0;
}

/* All of the block's sums stay in registers. A block short of columns goes a vector at a time. */
static void store_kernel(const Writer *outer, Stores stores, Node *row, Node *column, Nodes *out) {
    Context *cx = outer->cx;
    Writer w = *outer;
    int64_t vectors = kernel_width(outer, stores, row, column);
    int64_t width = w.plan.width;
    w.plan.jammed = vectors * range_end(row)->value.i;
    Node *zero = ir_index(cx, 0);
    Node *end = scalar_of(&w, range_end(column), out);
    stores = unrolled(cx, stores, row, zero, 1, range_end(row)->value.i);
    Node *is_short = is_less(cx, end, ir_index(cx, vectors * width));
    Nodes sides[2] = {0};
    if (!is_integer_constant(is_short, 1))
        store_block(&w, stores, column, zero, vectors, lanes_for(&w, width, NULL), &sides[0]);
    if (!is_integer_constant(is_short, 0))
        store_rest(&w, stores, column, width, zero, end, &sides[1]);
    Node *whole = ir_block(cx, sides[0]);
    Node *part = ir_block(cx, sides[1]);
    if (is_short->op == OP_CONSTANT)
        nodes_push(cx, out, is_short->value.i ? part : whole);
    else
        nodes_push(cx, out, IR(cx, OP_IF, is_short, part, whole));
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
    } else if (indices.count == 2 && kernel_width(w, stores, outer, inner)) {
        store_kernel(w, stores, outer, inner, out);
    } else if (indices.count == 2 &&
               across_short_rows(cx, stores, outer, inner,
                                 blocking_for(w->machine, element_of(stores.buffer)).lanes)) {
        store_short_rows(w, stores, outer, inner, out);
    } else if (indices.count == 2 && w->plan.transposes) {
        store_transposed(w, stores, outer, inner, out);
    } else {
        Node *index = ir_index_variable(cx, outer->text, scalar_of(w, range_end(outer), out));
        Nodes body = {0};
        store_all(w, unrolled(cx, stores, outer, index, 1, 1), rest, &body);
        nodes_push(cx, out, ir_for(cx, index, body));
    }
}

/* How many steps along `inner` the result takes for one along `outer`. */
static Node *pitch_between(Context *cx, Region region, const Node *outer, const Node *inner) {
    Node *pitch = ir_index(cx, 1);
    size_t axis = 0;
    while (region.indices.items[axis] != outer) axis++;
    while (region.indices.items[axis] != inner)
        pitch = index_mul(cx, pitch, size_of(region.buffer, ++axis));
    return pitch;
}

/* Rows that follow one another in every buffer are one long row, which has one ragged end. Whether
 * they do may be known only at run time, and then the same loops serve both ways. `given` are the
 * write's own indices, and `indices` take their place. */
static Stores join_rows(const Writer *w, Region region, Stores stores, Nodes given, Nodes indices,
                        size_t inner, Nodes *out) {
    Context *cx = w->cx;
    Node **column = &indices.items[inner];
    for (size_t axis = inner; axis-- > 0;) {
        Node *row = indices.items[axis];
        Node *length = range_end(*column);
        Node *pitch = pitch_between(cx, region, given.items[axis], given.items[inner]);
        if (index_proves_lt(cx, length, pitch) || ir_contains(cx, length, OP_AT) ||
            ir_contains(cx, range_end(row), OP_AT) ||
            !reads_flat(cx, stores.values.items[0], row, *column, pitch))
            break;
        Node *is_joined =
            length == pitch ? ir_number(cx, TYPE_BOOL, 1) : IR(cx, OP_EQ, length, pitch);
        Node *rows = IR(cx, OP_SELECT, is_joined, ir_index(cx, 1), range_end(row));
        length = IR(cx, OP_SELECT, is_joined, index_mul(cx, range_end(row), length), length);
        rows = ir_name(cx, out, "rows", scalar_of(w, rows, out));
        length = ir_name(cx, out, "length", scalar_of(w, length, out));
        indices.items[axis] = ir_index_variable(cx, row->text, rows);
        stores = unrolled(cx, stores, row, indices.items[axis], 1, 1);
        Node *longer = ir_index_variable(cx, (*column)->text, length);
        stores = unrolled(cx, stores, *column, longer, 1, 1);
        *column = longer;
    }
    return stores;
}

static Stores at_zero(Context *cx, Stores stores, Nodes indices) {
    for (size_t i = 0; i < indices.count; i++)
        stores = unrolled(cx, stores, indices.items[i], ir_index(cx, 0), 1, 1);
    return stores;
}

/* How far on a stream is fetched: along a long row, or else some rows on. */
static Node *distance_ahead(const Writer *w, Node *offset, Nodes indices, Nodes *out) {
    enum { AHEAD = 512, LONG_ROW = 4 * AHEAD };
    Context *cx = w->cx;
    Node *ahead = ir_index(cx, AHEAD);
    Node *length = range_end(indices.items[indices.count - 1]);
    Node *pitch =
        indices.count > 1 ? index_stride(cx, offset, indices.items[indices.count - 2]) : NULL;
    if (!pitch || pitch == length || ir_mentions_any(cx, pitch, indices) ||
        index_proves_le(cx, ir_index(cx, LONG_ROW), length))
        return ahead;
    Node *rows = index_ceil_div(cx, ahead, index_max(cx, length, ir_index(cx, 1)));
    Node *is_long = is_less(cx, ir_index(cx, LONG_ROW - 1), length);
    Node *distance = IR(cx, OP_SELECT, is_long, ahead, index_mul(cx, rows, pitch));
    return ir_name(cx, out, "ahead", scalar_of(w, distance, out));
}

static void follow_traffic(Writer *w, Stores *stores, Traffic traffic, Nodes indices, Nodes *out) {
    Context *cx = w->cx;
    if (traffic.bypasses)
        w->bypasses = ir_name(cx, out, "floods", scalar_of(w, traffic.bypasses, out));
    if (traffic.is_large) w->is_large = scalar_of(w, traffic.is_large, out);
    for (size_t i = 0; i < traffic.for_others.count; i++) {
        Node *at = traffic.for_others.items[i];
        nodes_push(cx, &stores->fetches, IR(cx, OP_PREFETCH, at->args[0], offset_of(cx, at)));
    }
    if (traffic.stored) nodes_push(cx, &traffic.own, traffic.stored);
    for (size_t i = 0; i < traffic.own.count; i++) {
        Node *at = traffic.own.items[i];
        Node *offset = offset_of(cx, at);
        Node *distance = distance_ahead(w, offset, indices, out);
        nodes_push(cx, &stores->fetches,
                   IR(cx, OP_PREFETCH, at->args[0], index_add(cx, offset, distance)));
    }
}

static Nodes copy_of_list(Context *cx, Nodes list) {
    Nodes copy = {0};
    nodes_append(cx, &copy, list.items, list.count);
    return copy;
}

/* The indices with this one next to last. */
static Nodes with_row(Context *cx, Nodes indices, size_t row) {
    Nodes order = copy_of_list(cx, indices);
    for (size_t i = row; i + 2 < order.count; i++) {
        order.items[i] = order.items[i + 1];
        order.items[i + 1] = indices.items[row];
    }
    return order;
}

/* Joins and orders the loops of a write with no reduction, and gives their indices. */
static Nodes arrange(Writer *w, Region region, Stores *stores, Traffic traffic, Nodes given,
                     Nodes *out) {
    Context *cx = w->cx;
    size_t last = given.count - 1;
    Node *column = given.items[last];
    Node *turning = turning_index(cx, stores->values.items[0], given, column);
    size_t row = last ? last - 1 : 0;
    while (turning && given.items[row] != turning) row--;
    follow_traffic(w, stores, traffic, with_row(cx, given, row), out);
    if (last) w->pitch = index_stride(cx, stores->offsets.items[0], given.items[row]);
    Nodes indices = copy_of_list(cx, given);
    int64_t lanes = blocking_for(w->machine, element_of(stores->buffer)).lanes;
    if (w->bypasses || !index_is_multiple(cx, range_end(column), lanes))
        *stores = join_rows(w, region, *stores, given, indices, last, out);
    if (turning && !index_is_multiple(cx, range_end(turning), lanes))
        *stores = join_rows(w, region, *stores, given, indices, row, out);
    return with_row(cx, indices, row);
}

void lower_write(Context *cx, const CpuMachine *machine, const Node *write, Traffic traffic,
                 Nodes *out) {
    Region region = region_of(cx, write);
    Stores stores = {.buffer = region.buffer};
    nodes_push(cx, &stores.offsets,
               index_flatten(cx, region.buffer,
                             written_position(cx, write->args[1], write->args[2]).items));
    nodes_push(cx, &stores.values, with_shared_loops(cx, region.element));
    Nodes moving = {0};
    Nodes units = {0};
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *index = region.indices.items[axis];
        if (index_proves_le(cx, range_end(index), ir_index(cx, 0))) return;
        nodes_push(cx, is_integer_constant(range_end(index), 1) ? &units : &moving, index);
    }
    stores = at_zero(cx, stores, units);
    Writer w = {.cx = cx, .machine = machine};
    if (moving.count) {
        Node *value = with_reciprocals(cx, stores.values.items[0], moving.items[moving.count - 1]);
        stores.values.items[0] = value;
        if (!ir_contains(cx, value, OP_REDUCE))
            moving = arrange(&w, region, &stores, traffic, moving, out);
        stores = at_zero(cx, stores, units);
        value = stores.values.items[0];
        w.plan = plan_stores(cx, machine, stores.buffer, stores.offsets.items[0], value, moving);
        if (!w.plan.transposes && !can_bypass(&w, value, moving.items[moving.count - 1]))
            w.bypasses = NULL;
        if (w.plan.width == 1) stores.fetches.count = 0;
    }
    if (!moving.count && !is_own_buffer(stores.buffer) && stores.offsets.items[0]->variables &&
        ir_contains(cx, region.element, OP_AT) && !ir_contains(cx, region.element, OP_REDUCE))
        EXPLAIN(cx, cx->here, "vectorize", "kept '%s' scalar: it is written one element at a time",
                stores.buffer->text);
    store_all(&w, stores, moving, out);
}
