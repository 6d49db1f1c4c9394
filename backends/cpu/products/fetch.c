/* fetch.c: what a packed product prefetches, a little before each run of its kernel. The hardware
 * does not foresee a few short rows. */
#include "backends/cpu/accesses.h"
#include "backends/cpu/products/packed.h"

#include "compiler/ir/rewrite.h"

/* The sums that the kernel will add to, its part of any result that is due, and a line of each row
 * of the next strip. */
static void prefetch_rows(const Packed *p, Node *first_row, Node *panel, const Region *finished,
                          Nodes *out) {
    Context *cx = p->cx;
    Node *inner_row = last_row(p->product->axes);
    Node *i = ir_index_variable(cx, "i", constant(p, p->blocking.kernel.rows));
    Node *row = index_add(cx, first_row, i);
    int64_t width = p->blocking.kernel.columns;
    Node *column = index_scale(cx, panel, width);
    Nodes each_row = {0};
    Node *sums = ir_at(cx, p->sums, (Node *[]){sums_row(p, first_row, i), p->column});
    if (!p->is_one_block) prefetch_run(cx, sums, p->column, column, width, &each_row);
    Node *next =
        ir_replace(cx, p->left_ahead, inner_row, index_offset(cx, row, p->blocking.kernel.rows));
    int64_t line = line_length(p->product->element);
    Node *depth = index_add(cx, p->block.first, index_scale(cx, panel, line));
    if (p->product->depths.count == 1)
        prefetch_run(cx, next, p->product->depths.items[0], index_scale(cx, depth, p->words.terms),
                     line, &each_row);
    if (finished) {
        Region one_row = region_narrow(cx, *finished, inner_row, row, constant(p, 1));
        Nodes due = {0};
        prefetch_run(cx, region_destination(cx, one_row, p->column), p->column, column, width,
                     &due);
        nodes_push(cx, &each_row, in_last_block(p, ir_block(cx, due)));
    }
    nodes_push(cx, out, ir_for(cx, i, each_row));
}

/* The strips share out the rows from which this panel will next be copied. */
static void prefetch_next_block(const Packed *p, Node *first_row, Node *panel, Nodes *out) {
    Context *cx = p->cx;
    KernelShape kernel = p->blocking.kernel;
    Node *strips = index_ceil_div(cx, range_end(p->row), constant(p, kernel.rows));
    Node *share = index_ceil_div(cx, p->block_depth, index_max(cx, strips, constant(p, 1)));
    Node *k = ir_index_variable(cx, "k", ir_name(cx, out, "share", share));
    Node *taken = index_mul(cx, index_div(cx, first_row, constant(p, kernel.rows)), range_end(k));
    Node *past = index_add(cx, p->block.first, p->block_depth);
    Node *depth = index_add(cx, past, index_add(cx, taken, k));
    Nodes body = {0};
    for (size_t i = 0; i < p->product->rights.count; i++)
        prefetch_run(cx, ir_replace(cx, p->product->rights.items[i], p->depth, depth), p->column,
                     first_column(p, panel), kernel.columns, &body);
    nodes_push(cx, out, ir_for(cx, k, body));
}

static bool is_surely_cached(const Packed *p, const Node *buffer) {
    int64_t most = p->product->machine->l2_bytes / 2 / element_bytes(element_of(buffer));
    Node *count = constant(p, 1);
    for (size_t axis = 0; axis < rank_of(buffer); axis++) {
        Node *size = size_of(buffer, axis);
        bool is_tile =
            size->op != OP_CONSTANT && index_proves_le(p->cx, size, constant(p, SMALL_TILE));
        count = index_mul(p->cx, count, is_tile ? constant(p, SMALL_TILE) : size);
    }
    return index_proves_le(p->cx, count, constant(p, most));
}

void prefetch_for_kernel(const Packed *p, Node *first_row, Node *panel, const Region *finished,
                         Nodes *out) {
    bool is_small = index_proves_le(p->cx, range_end(p->row), constant(p, SMALL_TILE));
    if (p->strip || !is_small || (finished && !is_surely_cached(p, finished->buffer)))
        prefetch_rows(p, first_row, panel, finished, out);
    if (p->waits_for_memory) prefetch_next_block(p, first_row, panel, out);
}
