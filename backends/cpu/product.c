/* product.c: a matrix product as packed operands and a register-sized kernel.
 *
 *   for each block of the depth:
 *     copy the right operand into panels, each one kernel wide      they stay in L2
 *     for each strip of kernel rows:
 *       copy the left operand's strip                               it stays in L1
 *       for each panel: sums[strip, panel] += strip @ panel         they stay in registers
 *       after the last block, finish the strip
 *
 * The copies evaluate whatever expression each operand is, and pad it to whole kernels, so there is
 * one kernel and it has no edges. Products with one left operand are one wider product. Where the
 * depth is one block, every strip uses the same few rows of sums. */
#include "backends/cpu/product.h"

#include "backends/cpu/operands.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    Blocking blocking;
    Element element;
    Node *row, *column, *depth; /* the indices that the operands use */
    Node *left;
    Nodes rights, reductions;    /* of each sibling */
    Node *sums, *panels, *strip; /* buffers; no strip if the left operand is read where it is */
    bool is_prepacked, is_one_block;
    Node *panel_count; /* of each sibling */
    Node *keeps_rows;  /* 1 if each strip has its own rows of sums, else 0 */
    Run block;
} Product;

static Node *constant(const Product *p, int64_t value) { return ir_index(p->cx, value); }
static Operand left_of(const Product *p) { return (Operand){p->left, p->row, p->depth}; }
static Operand right_of(const Product *p, size_t sibling) {
    return (Operand){p->rights.items[sibling], p->column, p->depth};
}

static Node *steps_of(Context *cx, const char *name, Node *end, int64_t step) {
    Node *zero = ir_index(cx, 0);
    return ir_loop_variable(cx, name, zero, end, ir_index(cx, step));
}

static Node *in_last_block(const Product *p, Node *statements) {
    if (p->is_one_block) return statements;
    Node *past_block = index_offset(p->cx, p->block.first, p->blocking.depth + 1);
    return ir_if_less(p->cx, range_end(p->depth), past_block, statements);
}

/* Rows past the edge repeat the last one. */
static Node *left_in_strip(const Product *p, Node *first_row, Node *i, Node *k) {
    Context *cx = p->cx;
    Node *last_row = index_offset(cx, range_end(p->row), -1);
    Node *row = index_min(cx, index_add(cx, first_row, i), last_row);
    return operand_at(cx, left_of(p), row, index_add(cx, p->block.first, k));
}

static void pack_strip(const Product *p, Node *first_row, Nodes *out) {
    Context *cx = p->cx;
    Node *i = ir_index_variable(cx, p->row->text, constant(p, p->blocking.kernel_rows));
    Node *k = ir_index_variable(cx, p->depth->text, p->block.length);
    Node *element = left_in_strip(p, first_row, i, k);
    nodes_push(cx, out,
               region_write(cx, region_new(cx, p->strip, NULL, (Node *[]){i, k}, element)));
}

/* The row of sums for a row of the strip. */
static Node *sums_row(const Product *p, Node *first_row, Node *i) {
    return index_add(p->cx, index_mul(p->cx, p->keeps_rows, first_row), i);
}

/* The hardware does not foresee a few short rows. While one kernel runs, fetch the sums that it
 * will add to, its part of any result that is due, and a line of each row of the next strip. */
static void prefetch_for_kernel(const Product *p, Node *first_row, Node *panel,
                                const Region *finished, Nodes *out) {
    Context *cx = p->cx;
    Node *i = ir_index_variable(cx, "i", constant(p, p->blocking.kernel_rows));
    Node *row = index_add(cx, first_row, i);
    int64_t width = p->blocking.kernel_columns;
    Node *column = index_scale(cx, panel, width);
    Nodes each_row = {0};
    Node *sums = ir_at(cx, p->sums, (Node *[]){sums_row(p, first_row, i), p->column});
    if (!p->is_one_block) prefetch_run(cx, sums, p->column, column, width, &each_row);
    Node *next = ir_replace(cx, p->left, p->row, index_offset(cx, row, p->blocking.kernel_rows));
    int64_t line = CACHE_LINE_BYTES / element_bytes(p->element);
    prefetch_run(cx, next, p->depth, index_add(cx, p->block.first, index_scale(cx, panel, line)),
                 line, &each_row);
    if (finished) {
        Region one_row = region_narrow(cx, *finished, p->row, row, constant(p, 1));
        Nodes due = {0};
        prefetch_run(cx, region_destination(cx, one_row, p->column), p->column, column, width,
                     &due);
        nodes_push(cx, &each_row, in_last_block(p, ir_block(cx, due)));
    }
    nodes_push(cx, out, ir_for(cx, i, each_row));
}

static Node *kernel(const Product *p, Node *first_row, Node *panel) {
    Context *cx = p->cx;
    Node *i = ir_index_variable(cx, p->row->text, constant(p, p->blocking.kernel_rows));
    Node *j = ir_index_variable(cx, p->column->text, constant(p, p->blocking.kernel_columns));
    Node *k = ir_index_variable(cx, "k", p->block.length);
    Node *left =
        p->strip ? ir_at(cx, p->strip, (Node *[]){i, k}) : left_in_strip(p, first_row, i, k);
    Node *depth = p->is_prepacked ? index_add(cx, p->block.first, k) : k;
    Node *term = IR(cx, OP_MUL, left, ir_at(cx, p->panels, (Node *[]){panel, depth, j}));
    Node *sum = ir_reduce(cx, OP_ADD, &k, 1, term);
    Node *origin[2] = {sums_row(p, first_row, constant(p, 0))};
    origin[1] = index_scale(cx, panel, p->blocking.kernel_columns);
    Node *row = index_add(cx, origin[0], i);
    Node *earlier = ir_at(cx, p->sums, (Node *[]){row, index_add(cx, origin[1], j)});
    Node *is_later_block = is_less(cx, constant(p, 0), p->block.first);
    Node *total = IR(cx, OP_SELECT, is_later_block, IR(cx, OP_ADD, sum, earlier), sum);
    return region_write(cx, region_new(cx, p->sums, origin, (Node *[]){i, j}, total));
}

/* The region with reads of the sums in place of the products, for a strip or else for all rows. */
static Region with_sums(const Product *p, Region region, Node *first_row) {
    Context *cx = p->cx;
    Node *row = first_row ? sums_row(p, first_row, index_sub(cx, p->row, first_row)) : p->row;
    for (size_t i = 0; i < p->reductions.count; i++) {
        Node *before = index_scale(cx, p->panel_count, (int64_t)i * p->blocking.kernel_columns);
        Node *sum = ir_at(cx, p->sums, (Node *[]){row, index_add(cx, before, p->column)});
        region.element = ir_replace(cx, region.element, p->reductions.items[i], sum);
    }
    return region;
}

static Node *strip_loop(const Product *p, const Region *finished) {
    Context *cx = p->cx;
    Node *first_row = steps_of(cx, "row", range_end(p->row), p->blocking.kernel_rows);
    Nodes body = {0};
    if (p->strip) pack_strip(p, first_row, &body);
    Node *panel =
        ir_index_variable(cx, "panel", index_scale(cx, p->panel_count, (int64_t)p->rights.count));
    Nodes each_panel = {0};
    if (p->strip || !index_proves_le(cx, range_end(p->row), constant(p, SMALL_TILE)))
        prefetch_for_kernel(p, first_row, panel, finished, &each_panel);
    nodes_push(cx, &each_panel, kernel(p, first_row, panel));
    nodes_push(cx, &body, ir_for(cx, panel, each_panel));
    if (finished) {
        Region strip = with_sums(p, *finished, first_row);
        strip = region_narrow(cx, strip, p->row, first_row, ir_span_length(cx, first_row));
        nodes_push(cx, &body, in_last_block(p, IR(cx, OP_BLOCK, region_write(cx, strip))));
    }
    return ir_for(cx, first_row, body);
}

/* Several indices of depth count as one, in row-major order. */
static void join_depth(Product *p, Nodes own) {
    Context *cx = p->cx;
    Nodes sizes = {0};
    Node *total = constant(p, 1);
    for (size_t i = 0; i < own.count; i++) {
        nodes_push(cx, &sizes, index_length(cx, own.items[i]));
        total = index_mul(cx, total, sizes.items[i]);
    }
    p->depth = ir_index_variable(cx, own.items[own.count - 1]->text, total);
    Node *rest = p->depth;
    for (size_t i = own.count; i-- > 0;) {
        Node *size = sizes.items[i];
        sizes.items[i] = i ? index_mod(cx, rest, size) : rest;
        rest = index_div(cx, rest, size);
    }
    p->left = ir_substitute(cx, p->left, own.items, sizes.items, own.count);
    for (size_t i = 0; i < p->rights.count; i++)
        p->rights.items[i] =
            ir_substitute(cx, p->rights.items[i], own.items, sizes.items, own.count);
}

/* A copy of the left operand pays where many panels reuse it, and its rows are far apart. */
static bool needs_strip(const Product *p) {
    return !operand_is_plain(p->cx, left_of(p)) ||
           !(p->is_one_block ||
             index_proves_le(p->cx, range_end(p->column), constant(p, SMALL_TILE)));
}

static void allocate_buffers(Product *p, bool finishes, Nodes *out) {
    Context *cx = p->cx;
    int64_t width = p->blocking.kernel_columns;
    int64_t siblings = (int64_t)p->rights.count;
    Node *strip_rows = constant(p, p->blocking.kernel_rows);
    Node *most_depth = constant(p, p->blocking.depth);
    Node *depth = index_min(cx, range_end(p->depth), most_depth);
    Node *excess = index_max(cx, index_sub(cx, range_end(p->depth), most_depth), constant(p, 0));
    p->keeps_rows = constant(p, 1);
    if (finishes) p->keeps_rows = ir_name(cx, out, "is_deep", index_min(cx, excess, p->keeps_rows));
    p->panel_count = ir_name(cx, out, "panel_count", panel_count_of(cx, right_of(p, 0), width));
    Node *rows = index_round_up(cx, index_length(cx, p->row), p->blocking.kernel_rows);
    Node *most_rows = index_scale(cx, p->keeps_rows, p->blocking.tile_rows);
    rows = index_max(cx, index_min(cx, rows, most_rows), strip_rows);
    Node *columns = index_scale(cx, p->panel_count, siblings * width);
    p->sums = allocate_buffer(cx, "sums", p->element, IR_ARGS(rows, columns), out);
    p->panels = siblings == 1 ? packed_panels(cx, right_of(p, 0), width) : NULL;
    p->is_prepacked = p->panels != NULL;
    if (!p->panels) p->panels = allocate_panels(cx, right_of(p, 0), siblings, depth, width, out);
    /* Rows that are a constant apart need no registers for their addresses. */
    if (needs_strip(p))
        p->strip = allocate_buffer(
            cx, "strip", p->element,
            IR_ARGS(strip_rows, depth->op == OP_CONSTANT ? depth : most_depth), out);
}

static void explain_product(const Product *p, const Node *buffer) {
    Context *cx = p->cx;
    EXPLAIN(cx, cx->here, "pack", "packed a product in '%s' for a kernel of %d x %d sums%s",
            buffer->text, (int)p->blocking.kernel_rows, (int)p->blocking.kernel_columns,
            p->strip ? "" : ", which reads the left operand where it is");
    if (p->rights.count > 1)
        EXPLAIN(cx, cx->here, "fuse-siblings",
                "fused %zu products in '%s' into one pass over the operand that they share",
                p->rights.count, buffer->text);
}

/* Gives the region with reads in place of the products. If `finishes`, writes it too. */
static Region pack_siblings(Product *p, Region region, bool finishes, Nodes *out) {
    Context *cx = p->cx;
    Node *total_depth = range_end(p->depth);
    p->is_one_block = index_proves_le(cx, total_depth, constant(p, p->blocking.depth));
    allocate_buffers(p, finishes, out);
    explain_product(p, region.buffer);
    Nodes body = {0};
    /* An empty sum still takes one block, of no depth, to write its zeros. */
    Node *end = index_max(cx, total_depth, constant(p, 1));
    p->block.first =
        p->is_one_block ? constant(p, 0) : steps_of(cx, "block", end, p->blocking.depth);
    Node *rest = index_sub(cx, total_depth, p->block.first);
    p->block.length =
        ir_name(cx, &body, "depth", index_min(cx, constant(p, p->blocking.depth), rest));
    for (size_t i = 0; !p->is_prepacked && i < p->rights.count; i++)
        pack_panels(cx, right_of(p, i), p->block, p->panels,
                    index_scale(cx, p->panel_count, (int64_t)i), &body);
    nodes_push(cx, &body, strip_loop(p, finishes ? &region : NULL));
    nodes_push(cx, out, p->is_one_block ? ir_block(cx, body) : ir_for(cx, p->block.first, body));
    return with_sums(p, region, NULL);
}

/* Takes the first product of the region, with its siblings. Gives how many products it has. */
static size_t take_siblings(Product *p, const CpuMachine *machine, Region region) {
    Context *cx = p->cx;
    Nodes reductions = ir_collect(cx, region.element, OP_REDUCE);
    Nodes depth = {0};
    size_t count = 0;
    bool is_alone = false;
    for (size_t i = 0; i < reductions.count; i++) {
        Node *sum = reductions.items[i];
        Contraction c;
        if (!match_matrix_product(cx, sum, region.indices, &c) || c.row != p->row ||
            c.column != p->column)
            continue;
        if (count++ == 0) {
            depth = c.depth;
            p->left = c.left;
            p->element = element_of(sum);
            p->blocking = blocking_for(machine, p->element);
            Operand right = {c.right, c.column, depth.items[0]};
            is_alone = packed_panels(cx, right, p->blocking.kernel_columns) != NULL;
        } else if (is_alone || c.left != p->left || !share_a_loop(sum, p->reductions.items[0])) {
            continue;
        }
        nodes_push(cx, &p->rights, c.right);
        nodes_push(cx, &p->reductions, sum);
    }
    if (count) join_depth(p, depth);
    /* Their panels share L2. */
    if (p->rights.count > 1) p->blocking.depth /= 2;
    return count;
}

/* A user's tile may be of any size. Puts the part that suits the caches in a loop, if it is more.
 */
static bool cut_to_fit(Context *cx, const CpuMachine *machine, Region region, Node *indices[2],
                       Blocking blocking, Nodes *out) {
    int64_t limits[2] = {blocking.tile_rows, blocking.tile_columns};
    for (size_t side = 2; side-- > 0;) {
        Node *index = indices[side];
        if (index_proves_le(cx, range_end(index), ir_index(cx, limits[side]))) continue;
        Node *start = steps_of(cx, side ? "columns" : "rows", range_end(index), limits[side]);
        Nodes body = {0};
        Node *length = ir_let(cx, &body, side ? "width" : "height", ir_span_length(cx, start));
        Region part = region_narrow(cx, region, index, start, length);
        for (size_t axis = 0; axis < part.indices.count; axis++)
            if (region.indices.items[axis] == index) indices[side] = part.indices.items[axis];
        pack_products(cx, machine, part, indices[0], indices[1], &body);
        nodes_push(cx, out, ir_for(cx, start, body));
        return true;
    }
    return false;
}

void pack_products(Context *cx, const CpuMachine *machine, Region region, Node *row, Node *column,
                   Nodes *out) {
    for (bool is_first = true;; is_first = false) {
        Product p = {.cx = cx, .row = row, .column = column};
        size_t count = take_siblings(&p, machine, region);
        if (!count) break;
        if (is_first && cut_to_fit(cx, machine, region, (Node *[]){row, column}, p.blocking, out))
            return;
        region = pack_siblings(&p, region, count == p.rights.count, out);
        if (count == p.rights.count) return;
    }
    nodes_push(cx, out, region_write(cx, region));
}
