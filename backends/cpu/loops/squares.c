/* squares.c: a write whose operands run along its columns, turned in registers. The squares go
 * straight to the result, or else to a block in the cache, from which whole rows are then written.
 */
#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/loops/writer.h"
#include "backends/cpu/region.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* An axis of the write, at least a vector long, and the part of it to do. */
typedef struct {
    Node *index, *length;
    Node *first, *end;
} Side;

/* Computes a square at (i, j) along the rows, and turns it in registers. */
static void store_square(const Writer *w, Stores stores, Node *row, Node *column, Node *i, Node *j,
                         Nodes *out) {
    Context *cx = w->cx;
    Lanes lanes = lanes_new(cx, w->plan.width, NULL);
    Stores along_rows = unrolled(cx, stores, row, index_add(cx, i, lanes.index), 1, 1);
    Nodes values = unrolled(cx, along_rows, column, j, 1, w->plan.width).values;
    Nodes offsets =
        unrolled(cx, unrolled(cx, stores, column, j, 1, 1), row, i, 1, w->plan.width).offsets;
    widen(cx, w->machine, lanes, values, out);
    widen(cx, w->machine, (Lanes){0}, offsets, out);
    for (size_t n = 0; n < values.count; n++)
        values.items[n] = ir_let(cx, out, "column", as_vector(cx, values.items[n], w->plan.width));
    transpose_vectors(cx, values, out);
    Stores turned = {.buffer = stores.buffer, .offsets = offsets, .values = values};
    store_lowered(w, turned, lanes, (Nodes){0}, out);
}

/* A square that would cross the edge overlaps its neighbour instead. */
static Node *square_start(const Writer *w, Side side, Node *step, Nodes *out) {
    Context *cx = w->cx;
    if (index_is_multiple(cx, side.length, w->plan.width)) return step;
    Node *last = index_offset(cx, side.length, -w->plan.width);
    return ir_let(cx, out, side.index->text, index_min(cx, step, last));
}

/* A fetch, if there is one, is made for each column of a square. */
static void store_squares(const Writer *w, Stores stores, Side rows, Side columns, Nodes *out) {
    Context *cx = w->cx;
    Node *width = ir_index(cx, w->plan.width);
    Node *across = ir_loop_variable(cx, columns.index->text, columns.first, columns.end, width);
    Node *down = ir_loop_variable(cx, rows.index->text, rows.first, rows.end, width);
    Nodes strip = {0};
    Nodes square = {0};
    Node *j = square_start(w, columns, across, &strip);
    Node *i = square_start(w, rows, down, &square);
    for (int64_t n = 0; n < w->plan.width && stores.fetches.count; n++) {
        Stores ahead = unrolled(cx, stores, columns.index, index_offset(cx, j, n), 1, 1);
        nodes_push(cx, &square, ir_replace(cx, ahead.fetches.items[0], rows.index, i));
    }
    store_square(w, stores, rows.index, columns.index, i, j, &square);
    nodes_push(cx, &strip, ir_for(cx, down, square));
    nodes_push(cx, out, ir_for(cx, across, strip));
}

static Side part_of(Context *cx, Side side, Node *start) {
    side.first = start;
    side.end = index_add(cx, start, ir_span_length(cx, start));
    return side;
}

static int64_t block_length(Context *cx, Side side, int64_t width, int64_t most) {
    int64_t length = width;
    while (length < most && !index_proves_le(cx, side.length, ir_index(cx, length))) length *= 2;
    return length;
}

/* From one column of an operand to the next, if it is in order down them and reads no subscript. */
static Node *pitch_of(Context *cx, Node *at, Side rows, Side columns) {
    Node *offset = offset_of(cx, at);
    bool is_plain =
        index_stride(cx, offset, rows.index) == ir_index(cx, 1) && !ir_contains(cx, offset, OP_AT);
    Node *pitch = is_plain ? index_stride(cx, offset, columns.index) : NULL;
    return pitch && !ir_mentions(cx, pitch, rows.index) ? pitch : NULL;
}

static Node *is_multiple(Context *cx, Node *value, int64_t factor) {
    return IR(cx, OP_EQ, index_mod(cx, value, ir_index(cx, factor)), ir_index(cx, 0));
}

static bool has_long_vectors(const Writer *w, const Node *buffer) {
    return w->plan.width * element_bytes(element_of(buffer)) == CACHE_LINE_BYTES;
}

/* Rows that lie a large power of two apart push one another's lines out of the caches, before short
 * vectors are done with them. */
static Node *loses_lines(const Writer *w, const Node *buffer, Node *pitch) {
    enum { ALIASING_BYTES = 1024 };
    if (!w->is_large || !pitch || has_long_vectors(w, buffer))
        return ir_number(w->cx, TYPE_BOOL, 0);
    return is_multiple(w->cx, pitch, ALIASING_BYTES / element_bytes(element_of(buffer)));
}

/* Copies this part of an operand into a new block, and gives the access that replaces it. A margin
 * takes the squares that overlap, and keeps the rows from sharing a few sets of the cache. */
static Node *staged_access(const Writer *w, Node *at, Side rows, Side columns, Node *is_tall,
                           Nodes *before, Nodes *out) {
    Context *cx = w->cx;
    int64_t line = line_length(element_of(at));
    int64_t margins[] = {w->plan.width, line > w->plan.width ? line : w->plan.width};
    Node *sizes[2];
    Node *position[2];
    for (size_t axis = 0; axis < 2; axis++) {
        Side side = axis ? columns : rows;
        Node *step = range_step(side.first);
        sizes[axis] =
            ir_index(cx, (step->op == OP_CONSTANT ? step->value.i : TURNED_ROWS) + margins[axis]);
        position[axis] = index_offset(cx, index_sub(cx, side.index, side.first), margins[axis]);
    }
    Stores copy = {.buffer = allocate_buffer(cx, "turned", element_of(at), sizes, 2, before)};
    nodes_push(cx, &copy.offsets, index_flatten(cx, copy.buffer, position));
    nodes_push(cx, &copy.values, at);
    Node *pitch = pitch_of(cx, at, rows, columns);
    if (w->is_large && pitch) {
        Node *ahead = IR(cx, OP_SELECT, is_tall, index_scale(cx, pitch, w->plan.width),
                         ir_index(cx, 2 * line - 1));
        ahead = index_add(cx, offset_of(cx, at), ir_name(cx, before, "ahead", ahead));
        nodes_push(cx, &copy.fetches, IR(cx, OP_PREFETCH, at->args[0], ahead));
    }
    Writer plain = *w;
    plain.bypasses = NULL;
    store_squares(&plain, copy, rows, columns, out);
    return ir_at(cx, copy.buffer, position);
}

static void store_staged(const Writer *outer, Stores stores, Side rows, Side columns, Nodes *out) {
    Context *cx = outer->cx;
    Writer w = *outer;
    Node *zero = ir_index(cx, 0);
    Node *value = stores.values.items[0];
    Nodes turned = turned_accesses(cx, value, rows.index, columns.index);
    /* A block of one line's height stays in L1, and its loads and stores overlap. */
    Node *first = turned.items[0];
    Node *is_tall = loses_lines(&w, first, pitch_of(cx, first, rows, columns));
    int64_t line = line_length(element_of(first));
    Node *height = ir_index(cx, block_length(cx, rows, w.plan.width, line));
    height = IR(cx, OP_SELECT, is_tall, ir_index(cx, TURNED_ROWS), height);
    height = ir_name(cx, out, "height", index_max(cx, height, ir_index(cx, w.plan.width)));
    Node *length =
        ir_index(cx, block_length(cx, columns, w.plan.width, 2 * (int64_t)TURNED_COLUMNS));
    Node *top = ir_loop_variable(cx, "top", zero, rows.length, height);
    Node *left = ir_loop_variable(cx, "left", zero, columns.length, length);
    Nodes staged = {0};
    Nodes block = {0};
    for (size_t i = 0; i < turned.count; i++)
        nodes_push(cx, &staged,
                   staged_access(&w, turned.items[i], part_of(cx, rows, top),
                                 part_of(cx, columns, left), is_tall, out, &block));
    value = ir_substitute(cx, value, turned.items, staged.items, turned.count);
    stores.values = (Nodes){.items = &value, .count = 1};
    if (!can_bypass(&w, value, columns.index)) w.bypasses = NULL;

    Node *i = ir_index_variable(cx, rows.index->text, ir_span_length(cx, top));
    Node *j = ir_index_variable(cx, columns.index->text, ir_span_length(cx, left));
    stores = unrolled(cx, stores, rows.index, index_add(cx, top, i), 1, 1);
    stores = unrolled(cx, stores, columns.index, index_add(cx, left, j), 1, 1);
    Nodes one_row = {0};
    store_along(&w, stores, j, &one_row);
    nodes_push(cx, &block, ir_for(cx, i, one_row));
    nodes_push(cx, out, loop_of(cx, top, ir_for(cx, left, block)));
}

/* Whether each vector of a square is a whole cache line. */
static Node *fills_lines(const Writer *w, Stores stores, Side rows, Side columns, Nodes *out) {
    Context *cx = w->cx;
    int64_t width = w->plan.width;
    if (!has_long_vectors(w, stores.buffer)) return ir_number(cx, TYPE_BOOL, 0);
    Node *zero = ir_index(cx, 0);
    Node *corner = ir_substitute(cx, stores.offsets.items[0], (Node *[]){rows.index, columns.index},
                                 (Node *[]){zero, zero}, 2);
    corner = scalar_of(w, corner, out);
    corner = IR(cx, OP_ADD, IR(cx, OP_PHASE, stores.buffer), corner);
    Node *fills = is_multiple(cx, corner, width);
    fills = IR(cx, OP_AND, fills, is_multiple(cx, w->pitch, width));
    return IR(cx, OP_AND, fills, is_multiple(cx, columns.length, width));
}

/* Scattered stores are slow to miss the caches, unless they bypass them. */
static Node *is_better_staged(const Writer *w, Stores stores, Side rows, Side columns, Nodes *out) {
    Context *cx = w->cx;
    if (w->plan.stages || !w->is_large) return ir_number(cx, TYPE_BOOL, w->plan.stages);
    Node *aliases = IR(cx, OP_AND, w->is_large, loses_lines(w, stores.buffer, w->pitch));
    if (!w->bypasses) return aliases;
    Node *is_ragged = IR(cx, OP_NOT, fills_lines(w, stores, rows, columns, out));
    return IR(cx, OP_SELECT, w->bypasses, is_ragged, aliases);
}

/* Scalar code will do for less than a square, unless there is much work. */
static void store_thin(const Writer *outer, Stores stores, Side rows, Side columns, Nodes *out) {
    Context *cx = outer->cx;
    Writer w = {.cx = cx, .machine = outer->machine, .plan = outer->plan};
    bool is_light = arithmetic_cost(cx, stores.values.items[0]) <= LIGHT_WORK;
    Node *i = ir_index_variable(cx, rows.index->text, rows.length);
    Nodes body = {0};
    store_rest(&w, unrolled(cx, stores, rows.index, i, 1, 1), columns.index,
               is_light ? 1 : w.plan.width, columns.first, columns.end, &body);
    nodes_push(cx, out, ir_for(cx, i, body));
}

static Side side_of(const Writer *w, Node *index, Nodes *out) {
    Node *length = scalar_of(w, range_end(index), out);
    return (Side){index, length, ir_index(w->cx, 0), length};
}

static Node *is_thin(const Writer *w, Side side) {
    /* An empty side is as well done in squares. */
    return index_is_multiple(w->cx, side.length, w->plan.width)
               ? ir_number(w->cx, TYPE_BOOL, 0)
               : is_less(w->cx, side.length, ir_index(w->cx, w->plan.width));
}

void store_transposed(const Writer *w, Stores stores, Node *row, Node *column, Nodes *out) {
    Context *cx = w->cx;
    Side rows = side_of(w, row, out);
    Side columns = side_of(w, column, out);
    Node *stages = is_better_staged(w, stores, rows, columns, out);
    Nodes staged = {0};
    Nodes direct = {0};
    Nodes thin = {0};
    Writer lines = *w;
    if (!has_long_vectors(w, stores.buffer)) lines.bypasses = NULL;
    if (!is_integer_constant(stages, 0)) store_staged(w, stores, rows, columns, &staged);
    stores.fetches.count = 0;
    if (!is_integer_constant(stages, 1)) store_squares(&lines, stores, rows, columns, &direct);
    Node *has_few_rows = is_thin(w, rows);
    Node *is_small = IR(cx, OP_OR, has_few_rows, is_thin(w, columns));
    if (!is_integer_constant(is_small, 0)) store_thin(w, stores, rows, columns, &thin);
    Nodes forms = either(cx, is_small, thin, either(cx, stages, staged, direct));
    nodes_append(cx, out, forms.items, forms.count);
}
