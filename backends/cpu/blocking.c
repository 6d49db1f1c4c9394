#include "backends/cpu/blocking.h"

#include "backends/cpu/interleaved.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

enum { MOST_ROWS = 8 }; /* of any kernel */

static int64_t clamped(int64_t value, int64_t low, int64_t high) {
    if (value < low) return low;
    return value > high ? high : value;
}

Blocking blocking_for(const CpuMachine *machine, Element element) {
    enum { ROWS = 6, SPARE_REGISTERS = 2 };
    int64_t bytes = element_is_narrow(element) ? 4 : element_bytes(element);
    Blocking blocking = {.lanes = machine->vector_bytes / bytes, .kernel.rows = ROWS};
    /* Each column vector takes a register for every row, and one for the operand. */
    int64_t vectors = clamped((machine->vector_registers - SPARE_REGISTERS) / (ROWS + 1), 1, 4);
    blocking.kernel.columns = vectors * blocking.lanes;
    /* The strip shares L1 with the panel that streams past it. */
    blocking.depth = clamped(machine->l1_bytes / (32 * bytes) / 64 * 64, 64, 512);
    int64_t panels = machine->l2_bytes / 2 / (blocking.depth * bytes * blocking.kernel.columns);
    blocking.tile_columns =
        clamped(panels, 2, 512 / blocking.kernel.columns) * blocking.kernel.columns;
    /* Enough rows that packing the columns again for each tile is lost in the arithmetic. */
    blocking.tile_rows = (int64_t)ROWS * 192;
    return blocking;
}

/* Instructions for each step along the depth, to cover `rows` x `vectors`. Few sums wait for each
 * other, and few rows or vectors for their loads. */
static double kernel_cost(KernelShape kernel, int64_t rows, int64_t vectors) {
    enum { SUMS_IN_FLIGHT = 8 };
    int64_t sums = kernel.rows * kernel.columns;
    int64_t loads = kernel.rows + kernel.columns;
    int64_t each = clamped(sums > loads ? sums : loads, SUMS_IN_FLIGHT, INT64_MAX) + 1;
    int64_t down = (rows - 1) / kernel.rows + 1;
    int64_t across = (vectors - 1) / kernel.columns + 1;
    return (double)down * (double)across * (double)each;
}

/* Of those from `least` to `most`, which count vectors. Each vector of a row takes a register for
 * every row, and one for the operand. */
static KernelShape cheapest_kernel(const CpuMachine *machine, KernelShape least, KernelShape most,
                                   int64_t rows, int64_t vectors) {
    KernelShape best = least;
    for (KernelShape k = least; k.columns <= most.columns; k.columns++)
        for (k.rows = least.rows; k.rows <= most.rows; k.rows++)
            if ((k.rows + 1) * k.columns < machine->vector_registers &&
                kernel_cost(k, rows, vectors) < kernel_cost(best, rows, vectors))
                best = k;
    return best;
}

static int64_t constant_or(const Node *size, int64_t otherwise) {
    return size && size->op == OP_CONSTANT && size->value.i > 0 ? size->value.i : otherwise;
}

Blocking blocking_of(const CpuMachine *machine, Element element, const Node *rows,
                     const Node *columns) {
    Blocking b = blocking_for(machine, element);
    int64_t count = constant_or(columns, b.kernel.columns);
    int64_t panels = (count - 1) / b.kernel.columns + 1;
    int64_t vectors = (count - 1) / (panels * b.lanes) + 1;
    KernelShape least = {2, vectors};
    KernelShape most = {vectors == 1 ? MOST_ROWS : b.kernel.rows, vectors};
    b.kernel = cheapest_kernel(machine, least, most, constant_or(rows, b.tile_rows), vectors);
    b.kernel.columns *= b.lanes;
    /* Few columns leave room in L2 for longer runs of the left operand's rows. */
    b.depth *= clamped(b.tile_columns / 2 / constant_or(columns, b.tile_columns), 1, 4);
    return b;
}

KernelShape kernel_for(const CpuMachine *machine, Element element, bool takes_dots,
                       const Node *rows, const Node *columns) {
    enum { USUAL_ROWS = 4, MOST_VECTORS = 6, MANY_COLUMNS = 480 };
    Blocking blocking = blocking_for(machine, element);
    int64_t lanes = takes_dots ? 1 : blocking.lanes;
    /* Columns of unknown number are likeliest to be a multiple of a small power of two. */
    int64_t usual = takes_dots ? MANY_COLUMNS : blocking.kernel.columns;
    int64_t vectors = (constant_or(columns, usual) - 1) / lanes + 1;
    KernelShape kernel =
        cheapest_kernel(machine, (KernelShape){2, 1}, (KernelShape){MOST_ROWS, MOST_VECTORS},
                        constant_or(rows, USUAL_ROWS), vectors);
    return (KernelShape){kernel.rows, kernel.columns * lanes};
}

KernelShape edge_kernel(const CpuMachine *machine, Element element, KernelShape kernel) {
    return (KernelShape){MOST_ROWS / kernel.rows * kernel.rows,
                         blocking_for(machine, element).lanes};
}

bool match_matrix_product(Context *cx, Node *reduction, Nodes indices, Contraction *contraction) {
    Nodes moving = {0};
    for (size_t i = 0; i < indices.count; i++)
        if (!is_single_trip(cx, indices.items[i])) nodes_push(cx, &moving, indices.items[i]);
    return match_contraction(cx, reduction, moving, contraction) && contraction->row &&
           contraction->column;
}

/* A reshape, or several indices of depth, spread one position over the axes with div and mod. These
 * cancel once x % size is spelled x - size * (x / size). */
Node *offset_of(Context *cx, const Node *at) {
    const Node *buffer = at->args[0];
    Node *subscripts[TL_MAX_RANK];
    for (size_t axis = 0; axis + 1 < at->count; axis++) {
        Node *subscript = at->args[axis + 1];
        Node *size = size_of(buffer, axis);
        if (subscript->op == OP_MOD && subscript->args[1] == size) {
            Node *whole = index_mul(cx, index_div(cx, subscript->args[0], size), size);
            subscript = index_sub(cx, subscript->args[0], whole);
        }
        subscripts[axis] = subscript;
    }
    Node *as_written = index_flatten(cx, buffer, at->args + 1);
    Node *cancelled = index_flatten(cx, buffer, subscripts);
    return cancelled->weight < as_written->weight ? cancelled : as_written;
}

bool share_a_loop(const Node *a, const Node *b) {
    for (size_t i = 0; a->count == b->count && i + 1 < a->count; i++)
        if (a->args[i] != b->args[i]) return false;
    return a->count == b->count && a->type == b->type;
}

/* `reduction` over the indices of `model`, or null if their ranges differ. */
static Node *over_same_indices(Context *cx, Node *reduction, const Node *model) {
    Nodes own = ir_indices(cx, reduction);
    Nodes other = ir_indices(cx, model);
    if (own.count != other.count || ir_mentions_any(cx, reduction, other)) return NULL;
    for (size_t i = 0; i < own.count; i++)
        if (range_end(own.items[i]) != range_end(other.items[i])) return NULL;
    return ir_reduce(cx, (Op)reduction->value.i, other.items, other.count,
                     ir_substitute(cx, ir_last(reduction), own.items, other.items, own.count));
}

void share_loops(Context *cx, Nodes expressions) {
    Nodes shared = {0};
    for (size_t next = 0; next < expressions.count; next++) {
        Nodes own = ir_collect(cx, expressions.items[next], OP_REDUCE);
        for (size_t i = 0; i < own.count; i++) {
            Node *same = NULL;
            for (size_t j = 0; !same && j < shared.count; j++)
                same = over_same_indices(cx, own.items[i], shared.items[j]);
            nodes_push(cx, &shared, same ? same : own.items[i]);
        }
        if (own.count)
            expressions.items[next] =
                ir_substitute(cx, expressions.items[next], own.items,
                              shared.items + shared.count - own.count, own.count);
    }
}

Node *with_shared_loops(Context *cx, Node *expression) {
    share_loops(cx, (Nodes){.items = &expression, .count = 1});
    return expression;
}

size_t strided_access_count(Context *cx, Node *expression, Node *index) {
    Nodes accesses = accesses_of(cx, expression, NULL);
    size_t count = 0;
    for (size_t i = 0; i < accesses.count; i++) {
        Node *at = accesses.items[i];
        Node *stride = index_stride(cx, offset_of(cx, at), index);
        if (stride && (is_integer_constant(stride, 0) || is_integer_constant(stride, 1))) continue;
        bool changes_row = false;
        for (size_t axis = 1; axis + 1 < at->count; axis++)
            changes_row |= ir_mentions(cx, at->args[axis], index);
        count += changes_row ? ANOTHER_ROW : 1;
    }
    return count;
}

bool runs_along_depth(Context *cx, Node *reduction, Node *index) {
    Node *term = ir_last(reduction);
    Node *depth = reduction->args[reduction->count - 2]->args[0];
    if (!index || !ir_mentions(cx, reduction, index)) return true;
    if (is_interleaved(cx, reduction, index)) return false;
    Nodes inner = ir_collect(cx, term, OP_REDUCE);
    if (inner.count && ir_mentions(cx, inner.items[0], index) &&
        runs_along_depth(cx, inner.items[0], index))
        return true;
    if (range_end(depth)->op == OP_CONSTANT && range_end(depth)->value.i <= FEW_TERMS) return false;
    return strided_access_count(cx, term, depth) < strided_access_count(cx, term, index);
}

void prefetch_memory(Context *cx, Node *buffer, Node *offset, Node *index, Node *first,
                     int64_t length, Nodes *out) {
    Node *stride = index_stride(cx, offset, index);
    /* Ahead of its range, an offset that is itself read from memory would be a wild read. */
    if (!stride || !is_integer_constant(stride, 1) || ir_contains(cx, offset, OP_AT) ||
        ir_contains(cx, offset, OP_REDUCE))
        return;
    for (int64_t j = 0; j < length; j += CACHE_LINE_BYTES / element_bytes(element_of(buffer)))
        nodes_push(
            cx, out,
            IR(cx, OP_PREFETCH, buffer, ir_replace(cx, offset, index, index_offset(cx, first, j))));
}

void prefetch_run(Context *cx, Node *expression, Node *index, Node *first, int64_t length,
                  Nodes *out) {
    if (ir_contains(cx, expression, OP_REDUCE)) return;
    Nodes reads = accesses_of(cx, expression, NULL);
    for (size_t i = 0; i < reads.count; i++) {
        Node *buffer = reads.items[i]->args[0];
        prefetch_memory(cx, buffer, offset_of(cx, reads.items[i]), index, first, length, out);
    }
}

Node *innermost_index(Context *cx, Nodes indices) {
    for (size_t i = indices.count; i-- > 0;)
        if (!is_single_trip(cx, indices.items[i])) return indices.items[i];
    return NULL;
}
