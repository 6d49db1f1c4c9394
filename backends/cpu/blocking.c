#include "backends/cpu/blocking.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

static int64_t clamped(int64_t value, int64_t low, int64_t high) {
    if (value < low) return low;
    return value > high ? high : value;
}

Blocking blocking_for(const CpuMachine *machine, Element element) {
    enum { ROWS = 6, SPARE_REGISTERS = 2 };
    int64_t bytes = element_is_narrow(element) ? 4 : element_bytes(element);
    Blocking blocking = {.lanes = machine->vector_bytes / bytes, .kernel_rows = ROWS};
    /* Each column vector takes a register for every row, and one for the operand. */
    int64_t vectors = clamped((machine->vector_registers - SPARE_REGISTERS) / (ROWS + 1), 1, 4);
    blocking.kernel_columns = vectors * blocking.lanes;
    /* The strip shares L1 with the panel that streams past it. */
    blocking.depth = clamped(machine->l1_bytes / (32 * bytes) / 64 * 64, 64, 512);
    int64_t panels = machine->l2_bytes / 2 / (blocking.depth * bytes * blocking.kernel_columns);
    blocking.tile_columns =
        clamped(panels, 2, 512 / blocking.kernel_columns) * blocking.kernel_columns;
    /* Enough rows that packing the columns again for each tile is lost in the arithmetic. */
    blocking.tile_rows = (int64_t)ROWS * 192;
    return blocking;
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
    enum { ANOTHER_ROW = 4 };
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
