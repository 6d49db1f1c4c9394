/* vectorize.c: turn each write into loops over vectors.
 *   before: (write y (origin 0) (map (over i 0 N) (neg (at x i))))
 *   after:  (for (over i 0 whole 8) (block (store y i (neg (load (vector 8 f32) x i)))))
 *           (if (lt whole N) (block the same, with a count of lanes))
 * A write with a reduction takes several vectors at a time, and keeps them in registers. */
#include "backends/cpu/blocking.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/region.h"
#include "backends/cpu/widen.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* How many vectors, or scalars, of results share one pass of a reduction's loop. */
enum { JAMMED = 4 };
/* A long chain of arithmetic fills the processor's window, so that it stops loading far ahead. */
enum { ELEMENTS_AHEAD = 256 };

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    bool in_parallel;
    Rewriter scalars; /* follows the variables that lowering a scalar expression remakes */
    Nodes *out;       /* for the loops of the scalar expressions in hand */
} Vectorizer;

/* Each element is (offset, value), with the write's indices still in both. */
typedef struct {
    Node *buffer;
    Nodes offsets, values;
} Stores;

/* The stores for each of `count` values of an index: first, first + step... */
static Stores unroll(Context *cx, Stores stores, Node *index, Node *first, int64_t step,
                     int64_t count) {
    Stores unrolled = {.buffer = stores.buffer};
    for (size_t i = 0; i < stores.values.count; i++) {
        for (int64_t turn = 0; turn < count; turn++) {
            Node *position = index_offset(cx, first, turn * step);
            nodes_push(cx, &unrolled.offsets,
                       ir_replace(cx, stores.offsets.items[i], index, position));
            nodes_push(cx, &unrolled.values,
                       ir_replace(cx, stores.values.items[i], index, position));
        }
    }
    return unrolled;
}

/* `count` results, or vectors of them, from `first` on along the index. */
static void store_block(Vectorizer *v, Stores stores, Node *index, Node *first, int64_t count,
                        Lanes lanes, Nodes *out) {
    Context *cx = v->cx;
    if (index)
        stores = unroll(cx, stores, index, lanes.index ? index_add(cx, first, lanes.index) : first,
                        lanes.width, count);
    for (size_t i = 0; lanes.index && i < stores.offsets.count; i++)
        stores.offsets.items[i] = index_sub(cx, stores.offsets.items[i], lanes.index);
    widen(cx, v->machine, (Lanes){0}, stores.offsets, out);
    widen(cx, v->machine, lanes, stores.values, out);
    for (size_t i = 0; i < stores.values.count; i++) {
        Node *value = lanes.index ? as_vector(cx, stores.values.items[i], lanes.width)
                                  : stores.values.items[i];
        Node *operands[] = {stores.buffer, stores.offsets.items[i], value, lanes.count};
        nodes_push(cx, out, ir_make(cx, (Head){.op = OP_STORE}, operands, lanes.count ? 4 : 3));
    }
}

static Lanes lanes_for(Context *cx, int64_t width, Node *count) {
    return width > 1 ? lanes_new(cx, width, count) : (Lanes){.width = 1};
}

static Node *lower_scalar(Vectorizer *v, Node *expression, Nodes *out) {
    widen(v->cx, v->machine, (Lanes){0}, (Nodes){.items = &expression, .count = 1}, out);
    return expression;
}

/* From `first` to `end` a vector at a time, of which the last may be short. */
static void store_rest(Vectorizer *v, Stores stores, Node *index, int64_t width, Node *first,
                       Node *end, Nodes *out) {
    Context *cx = v->cx;
    Node *start = ir_loop_variable(cx, index->text, first, end, ir_index(cx, width));
    Nodes body = {0};
    bool is_even = index_is_multiple(cx, end, width);
    Node *count = is_even ? NULL : ir_name(cx, &body, "count", ir_span_length(cx, start));
    store_block(v, stores, index, start, 1, lanes_for(cx, width, count), &body);
    if (!is_single_trip(cx, start)) {
        nodes_push(cx, out, ir_for(cx, start, body));
        return;
    }
    /* A branch compiles much faster than a loop. */
    Node *once = ir_replace(cx, ir_block(cx, body), start, first);
    nodes_push(cx, out, ir_if_less(cx, first, end, once));
}

/* Whether a row may be long, is read in order, and costs more than its loads. */
static bool is_heavy_stream(Context *cx, Node *value, Node *index) {
    enum { SHORT_ROW = 512, LIGHT_WORK = 6 };
    return !index_proves_le(cx, range_end(index), ir_index(cx, SHORT_ROW)) &&
           arithmetic_cost(cx, value) > LIGHT_WORK && !ir_contains(cx, value, OP_REDUCE) &&
           strided_access_count(cx, value, index) == 0;
}

/* Whole blocks of `jammed` vectors, then the rest. */
static void store_along(Vectorizer *v, Stores stores, Node *index, int64_t width, int64_t jammed,
                        Nodes *out) {
    Context *cx = v->cx;
    Node *zero = ir_index(cx, 0);
    Node *end = lower_scalar(v, range_end(index), out);
    if (end->op == OP_CONSTANT && end->value.i % width == 0 && end->value.i <= JAMMED * width) {
        store_block(v, stores, index, zero, end->value.i / width, lanes_for(cx, width, NULL), out);
        return;
    }
    bool streams = width > 1 && is_heavy_stream(cx, stores.values.items[0], index);
    /* Two registers' worth in each operation interleaves two chains of dependent steps. */
    if (streams && v->machine->splits_wide_vectors) width *= 2;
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
        store_block(v, stores, index, start, jammed, lanes_for(cx, width, NULL), &body);
        nodes_push(cx, out, ir_for(cx, start, body));
    }
    if (has_rest) store_rest(v, stores, index, width, whole, end, out);
}

/* 1 where the results are better, or can only be, computed as scalars. */
static int64_t width_along(Vectorizer *v, Stores stores, Node *index) {
    Context *cx = v->cx;
    Node *value = stores.values.items[0];
    Node *stride = index_stride(cx, stores.offsets.items[0], index);
    if (!stride || !is_integer_constant(stride, 1) || !can_widen(cx, value, index)) return 1;
    Nodes reductions = ir_collect(cx, value, OP_REDUCE);
    if (reductions.count && runs_along_depth(cx, reductions.items[0], index)) return 1;
    return blocking_for(v->machine, element_of(value)).lanes;
}

/* Whether all that is left to store is a block of reductions that fits the registers. */
static bool fits_registers(Vectorizer *v, Stores stores, Node *row, Node *column, int64_t width) {
    Node *rows = range_end(row);
    Node *columns = range_end(column);
    if (width == 1 || rows->op != OP_CONSTANT || columns->op != OP_CONSTANT ||
        columns->value.i % width)
        return false;
    int64_t vectors = columns->value.i / width;
    return vectors <= JAMMED && rows->value.i < v->machine->vector_registers &&
           (rows->value.i + 1) * vectors < v->machine->vector_registers &&
           ir_contains(v->cx, stores.values.items[0], OP_REDUCE);
}

/* Whether whole vectors are stored along `column` of what is read in order along `row`. */
static bool is_transposing(Vectorizer *v, Stores stores, Node *row, Node *column, int64_t width) {
    Context *cx = v->cx;
    Node *value = stores.values.items[0];
    return width > 1 && index_is_multiple(cx, range_end(column), width) &&
           !ir_contains(cx, value, OP_REDUCE) &&
           strided_access_count(cx, value, row) < strided_access_count(cx, value, column);
}

/* Computes square blocks along the rows, and turns them in registers. Gives the rows it has done.
 */
static Node *store_transposed(Vectorizer *v, Stores stores, Node *row, Node *column, int64_t width,
                              Nodes *out) {
    Context *cx = v->cx;
    Node *zero = ir_index(cx, 0);
    Node *step = ir_index(cx, width);
    Node *rows = lower_scalar(v, range_end(row), out);
    Node *whole = ir_name(cx, out, "whole", index_mul(cx, index_div(cx, rows, step), step));
    Node *j =
        ir_loop_variable(cx, column->text, zero, lower_scalar(v, range_end(column), out), step);
    Node *i = ir_loop_variable(cx, row->text, zero, whole, step);
    Lanes lanes = lanes_new(cx, width, NULL);
    Stores along_rows = unroll(cx, stores, row, index_add(cx, i, lanes.index), 1, 1);
    Nodes values = unroll(cx, along_rows, column, j, 1, width).values;
    Nodes offsets = unroll(cx, unroll(cx, stores, column, j, 1, 1), row, i, 1, width).offsets;
    Nodes body = {0};
    widen(cx, v->machine, lanes, values, &body);
    widen(cx, v->machine, (Lanes){0}, offsets, &body);
    for (size_t n = 0; n < values.count; n++)
        values.items[n] = ir_let(cx, &body, "column", as_vector(cx, values.items[n], width));
    transpose_vectors(cx, values, &body);
    for (size_t n = 0; n < values.count; n++)
        nodes_push(cx, &body, IR(cx, OP_STORE, stores.buffer, offsets.items[n], values.items[n]));
    Nodes nest = {0};
    nodes_push(cx, &nest, ir_for(cx, i, body));
    nodes_push(cx, out, ir_for(cx, j, nest));
    return whole;
}

static void store_all(Vectorizer *v, Stores stores, Nodes indices, Nodes *out) {
    Context *cx = v->cx;
    if (!stores.values.count) return;
    if (!indices.count) {
        store_block(v, stores, NULL, NULL, 1, (Lanes){0}, out);
        return;
    }
    Node *outer = indices.items[0];
    Node *inner = indices.items[indices.count - 1];
    Nodes rest = {.items = indices.items + 1, .count = indices.count - 1};
    int64_t width = width_along(v, stores, inner);
    if (indices.count == 1) {
        store_along(v, stores, inner, width,
                    ir_contains(cx, stores.values.items[0], OP_REDUCE) ? JAMMED : 1, out);
    } else if (indices.count == 2 && fits_registers(v, stores, outer, inner, width)) {
        store_all(v, unroll(cx, stores, outer, ir_index(cx, 0), 1, range_end(outer)->value.i), rest,
                  out);
    } else {
        Node *first = ir_index(cx, 0);
        if (indices.count == 2 && is_transposing(v, stores, outer, inner, width))
            first = store_transposed(v, stores, outer, inner, width, out);
        Node *end = lower_scalar(v, range_end(outer), out);
        Node *index = ir_loop_variable(cx, outer->text, first, end, ir_index(cx, 1));
        Nodes body = {0};
        store_all(v, unroll(cx, stores, outer, index, 1, 1), rest, &body);
        nodes_push(cx, out, ir_for(cx, index, body));
    }
}

static void lower_write(Vectorizer *v, const Node *write, Nodes *out) {
    Context *cx = v->cx;
    Region region = region_of(cx, write);
    Stores stores = {.buffer = region.buffer};
    nodes_push(cx, &stores.offsets,
               index_flatten(cx, region.buffer,
                             written_position(cx, write->args[1], write->args[2]).items));
    nodes_push(cx, &stores.values, region.element);
    Nodes moving = {0};
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *index = region.indices.items[axis];
        if (index_proves_le(cx, range_end(index), ir_index(cx, 0))) return;
        if (is_integer_constant(range_end(index), 1))
            stores = unroll(cx, stores, index, ir_index(cx, 0), 1, 1);
        else
            nodes_push(cx, &moving, index);
    }
    store_all(v, stores, moving, out);
}

/* Outside a write, each value is a scalar of its own, and is read anew by each statement. */
static Node *lower_value(Rewriter *r, Node *node) {
    Vectorizer *v = r->state;
    return node->type && !is_tensor(node) ? lower_scalar(v, node, v->out) : NULL;
}

static Node *lower_block(void *vectorizer, Node *block);

/* Lowers a statement or a definition that holds no block. Gives it, and makes the rest of the
 * function follow if its variable had to be remade. */
static Node *lower_plain(Vectorizer *v, Node *node, Nodes *out) {
    v->out = out;
    Rewriter r = {.cx = v->cx, .before = lower_value, .state = v};
    Node *renamed = rewrite(&v->scalars, node);
    Node *lowered = rewrite_operands(&r, renamed);
    if (ir_defined(node) && ir_defined(lowered) != ir_defined(node))
        map_put(v->cx, &v->scalars.done, ir_defined(node), ir_defined(lowered));
    return lowered;
}

static bool is_rectangular(Context *cx, Nodes indices) {
    for (size_t i = 0; i < indices.count; i++)
        for (size_t part = 0; part < 3; part++)
            if (ir_mentions_any(cx, indices.items[i]->args[part], indices)) return false;
    return true;
}

/* Its reductions go before the branch, where the carried variables do not exist yet. */
static Node *lower_condition(Vectorizer *v, Node *condition, Nodes carries, Nodes *out) {
    condition = rewrite(&v->scalars, condition);
    for (size_t i = carries.count; i-- > 0;)
        condition =
            ir_replace(v->cx, condition, carries.items[i]->args[0], carries.items[i]->args[1]);
    return lower_scalar(v, condition, out);
}

/* Only one loop of a nest runs on several threads, and only over a box of indices. */
static Node *lower_compound(Vectorizer *v, Node *statement, Nodes *out) {
    Context *cx = v->cx;
    Op op = statement->op;
    if (op == OP_PARALLEL && (v->in_parallel || !is_rectangular(cx, ir_indices(cx, statement)))) {
        Node *inner = ir_last(statement);
        if (statement->count > 2)
            inner = IR(cx, OP_BLOCK,
                       ir_remake(cx, statement, statement->args + 1, statement->count - 1));
        return lower_compound(v, IR(cx, v->in_parallel ? OP_FOR : op, statement->args[0], inner),
                              out);
    }
    Nodes operands = {0};
    v->in_parallel |= op == OP_PARALLEL;
    for (size_t i = 0; i < statement->count; i++) {
        Node *part = statement->args[i];
        if (part->op == OP_BLOCK)
            part = lower_block(v, part);
        else if (part->type)
            part = lower_condition(v, part, operands, out);
        else
            part = lower_plain(v, part, out);
        nodes_push(cx, &operands, part);
    }
    v->in_parallel &= op != OP_PARALLEL;
    return ir_remake(cx, statement, operands.items, operands.count);
}

static Node *lower_block(void *vectorizer, Node *block) {
    Vectorizer *v = vectorizer;
    Context *cx = v->cx;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        if (statement->op == OP_WRITE)
            lower_write(v, rewrite(&v->scalars, statement), &out);
        else if (statement->count && ir_last(statement)->op == OP_BLOCK)
            nodes_push(cx, &out, lower_compound(v, statement, &out));
        else
            nodes_push(cx, &out, lower_plain(v, statement, &out));
    }
    return ir_block(cx, out);
}

Node *vectorize(Context *cx, Node *function, const void *machine) {
    return map_blocks(cx, function, lower_block,
                      &(Vectorizer){.cx = cx, .machine = machine, .scalars = {.cx = cx}});
}
