#include "backends/cpu/accesses.h"

#include "backends/cpu/products/interleaved.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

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

typedef struct {
    Context *cx;
    Node *row, *column, *pitch;
    bool is_flat;
} FlatSearch;

static bool check_flat(void *state, Node *node) {
    FlatSearch *s = state;
    Context *cx = s->cx;
    if (!ir_mentions(cx, node, s->row) && !ir_mentions(cx, node, s->column)) return false;
    if (node->op != OP_AT) {
        s->is_flat &= op_info(node->op)->kind == KIND_ELEMENTWISE;
        return s->is_flat;
    }
    Node *offset = offset_of(cx, node);
    Node *stride = index_stride(cx, offset, s->column);
    s->is_flat &= stride && index_stride(cx, offset, s->row) == index_mul(cx, stride, s->pitch);
    return false;
}

bool reads_flat(Context *cx, Node *element, Node *row, Node *column, Node *pitch) {
    FlatSearch s = {cx, row, column, pitch, true};
    ir_walk(cx, element, check_flat, &s);
    return s.is_flat;
}

typedef struct {
    Node *index;
    bool is_plain;
} PlainSearch;

static bool check_plain(void *state, Node *node) {
    PlainSearch *s = state;
    s->is_plain &= node != s->index;
    return node->op != OP_AT;
}

bool reads_in_order(Context *cx, Node *element, Node *index) {
    PlainSearch search = {index, true};
    ir_walk(cx, element, check_plain, &search);
    return search.is_plain && !strided_access_count(cx, element, index);
}

Nodes turned_accesses(Context *cx, Node *element, Node *row, Node *column) {
    Nodes reads = accesses_of(cx, element, NULL);
    Nodes turned = {0};
    for (size_t i = 0; i < reads.count; i++) {
        Node *at = reads.items[i];
        if (ir_mentions(cx, at, row) &&
            strided_access_count(cx, at, row) < strided_access_count(cx, at, column))
            nodes_push(cx, &turned, at);
    }
    return turned;
}

Node *turning_index(Context *cx, Node *element, Nodes indices, Node *column) {
    Node *best = NULL;
    size_t most = 1;
    for (size_t i = 0; column && i < indices.count && indices.items[i] != column; i++) {
        size_t count = turned_accesses(cx, element, indices.items[i], column).count;
        if (count < most || is_single_trip(cx, indices.items[i])) continue;
        best = indices.items[i];
        most = count;
    }
    return best;
}

void prefetch_memory(Context *cx, Node *buffer, Node *offset, Node *index, Node *first,
                     int64_t length, Nodes *out) {
    Node *stride = index_stride(cx, offset, index);
    /* Ahead of its range, an offset that is itself read from memory would be a wild read. */
    if (!stride || !is_integer_constant(stride, 1) || ir_contains(cx, offset, OP_AT) ||
        ir_contains(cx, offset, OP_REDUCE))
        return;
    for (int64_t j = 0; j < length; j += line_length(element_of(buffer)))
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
