/* product.c: a matrix product as packed operands and a register-sized kernel.
 *
 *   for each block of the depth:
 *     copy the right operand into panels, each one kernel wide      they stay in L2
 *     for each strip of kernel rows:
 *       copy the left operand's strip                               it stays in L1
 *       for each panel: sums[strip, panel] += strip @ panel         they stay in registers
 *       after the last block, finish the strip
 *
 * The copies evaluate whatever expression each operand is, and pad it to whole kernels,
 * so there is one kernel and it has no edges. */
#include "backends/cpu/product.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    Blocking blocking;
    Element element;
    Node *row, *column, *depth; /* the indices that `left` and `right` use */
    Node *left, *right;
    Node *sums, *panels, *strip; /* buffers */
    Node *block, *block_depth;   /* the current block's start and length */
} Product;

static Node *constant(const Product *p, int64_t value) { return ir_index(p->cx, value); }
static Node *unit_index(const Product *p) { return ir_index_variable(p->cx, "i", constant(p, 1)); }

static Node *steps_of(const Product *p, const char *name, Node *end, int64_t step) {
    Node *zero = constant(p, 0);
    return ir_loop_variable(p->cx, name, zero, end, constant(p, step));
}

static Nodes one(Context *cx, Node *statement) {
    Nodes statements = {0};
    nodes_push(cx, &statements, statement);
    return statements;
}

static Node *operand_at(const Product *p, Node *operand, Node *index, Node *position, Node *k) {
    Node *depth = index_add(p->cx, p->block, k);
    return ir_substitute(p->cx, operand, (Node *[]){index, p->depth}, (Node *[]){position, depth},
                         2);
}

/* Rows [k, k + depth) and the first `width` columns of one panel. */
static Node *copy_to_panel(const Product *p, Node *panel, Node *k, Node *depth, Node *width,
                           bool zeros) {
    Context *cx = p->cx;
    Node *indices[3] = {unit_index(p)};
    indices[1] = ir_index_variable(cx, "k", depth);
    indices[2] = ir_index_variable(cx, "j", width);
    Node *column = index_add(cx, index_scale(cx, panel, p->blocking.kernel_columns), indices[2]);
    Node *element = zeros
                        ? ir_number(cx, p->element, 0)
                        : operand_at(p, p->right, p->column, column, index_add(cx, k, indices[1]));
    return region_write(
        cx, region_new(cx, p->panels, (Node *[]){panel, k, constant(p, 0)}, indices, element));
}

static Node *in_last_block(const Product *p, Node *statements) {
    Node *past_block = index_offset(p->cx, p->block, p->blocking.depth + 1);
    return ir_if_less(p->cx, range_end(p->depth), past_block, statements);
}

/* Whole panels are read in the order of memory: across them all where rows are contiguous. */
static void pack_panels(const Product *p, Nodes *out) {
    enum { ROWS_AHEAD = 4 };
    Context *cx = p->cx;
    Node *zero = constant(p, 0);
    Node *width = constant(p, p->blocking.kernel_columns);
    Node *whole = ir_let(cx, out, "whole_panels", index_div(cx, range_end(p->column), width));
    Node *panel = ir_index_variable(cx, "panel", whole);
    if (strided_access_count(cx, p->right, p->column) <=
        strided_access_count(cx, p->right, p->depth)) {
        Node *k = ir_index_variable(cx, "k", p->block_depth);
        Nodes each_panel = {0};
        Node *ahead = index_offset(cx, index_add(cx, p->block, k), ROWS_AHEAD);
        prefetch_run(cx, ir_replace(cx, p->right, p->depth, ahead), p->column,
                     index_mul(cx, panel, width), width->value.i, &each_panel);
        nodes_push(cx, &each_panel, copy_to_panel(p, panel, k, constant(p, 1), width, false));
        Node *across = ir_for(cx, panel, each_panel);
        nodes_push(cx, out, ir_for(cx, k, one(cx, across)));
    } else {
        nodes_push(cx, out,
                   ir_for(cx, panel,
                          one(cx, copy_to_panel(p, panel, zero, p->block_depth, width, false))));
    }
    Node *rest = index_mod(cx, range_end(p->column), width);
    Nodes edge = one(cx, copy_to_panel(p, whole, zero, p->block_depth, width, true));
    nodes_push(cx, &edge, copy_to_panel(p, whole, zero, p->block_depth, rest, false));
    nodes_push(cx, out, ir_if_less(cx, zero, rest, ir_block(cx, edge)));
}

/* Rows past the edge repeat the last one. */
static void pack_strip(const Product *p, Node *first_row, Nodes *out) {
    Context *cx = p->cx;
    Node *i = ir_index_variable(cx, "i", constant(p, p->blocking.kernel_rows));
    Node *k = ir_index_variable(cx, "k", p->block_depth);
    Node *last_row = index_offset(cx, range_end(p->row), -1);
    Node *element =
        operand_at(p, p->left, p->row, index_min(cx, index_add(cx, first_row, i), last_row), k);
    nodes_push(cx, out,
               region_write(cx, region_new(cx, p->strip, NULL, (Node *[]){i, k}, element)));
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
    Node *sums = ir_at(cx, p->sums, (Node *[]){row, p->column});
    prefetch_run(cx, sums, p->column, column, width, &each_row);
    Node *next = ir_replace(cx, p->left, p->row, index_offset(cx, row, p->blocking.kernel_rows));
    int64_t line = CACHE_LINE_BYTES / element_bytes(p->element);
    prefetch_run(cx, next, p->depth, index_add(cx, p->block, index_scale(cx, panel, line)), line,
                 &each_row);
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
    Node *i = ir_index_variable(cx, "i", constant(p, p->blocking.kernel_rows));
    Node *j = ir_index_variable(cx, "j", constant(p, p->blocking.kernel_columns));
    Node *k = ir_index_variable(cx, "k", p->block_depth);
    Node *left = ir_at(cx, p->strip, (Node *[]){i, k});
    Node *term = IR(cx, OP_MUL, left, ir_at(cx, p->panels, (Node *[]){panel, k, j}));
    Node *sum = ir_reduce(cx, OP_ADD, &k, 1, term);
    Node *origin[] = {first_row, index_scale(cx, panel, p->blocking.kernel_columns)};
    Node *row = index_add(cx, origin[0], i);
    Node *earlier = ir_at(cx, p->sums, (Node *[]){row, index_add(cx, origin[1], j)});
    Node *is_later_block = is_less(cx, constant(p, 0), p->block);
    Node *total = IR(cx, OP_SELECT, is_later_block, IR(cx, OP_ADD, sum, earlier), sum);
    return region_write(cx, region_new(cx, p->sums, origin, (Node *[]){i, j}, total));
}

/* Several indices of depth count as one, in row-major order. */
static void join_depth(Product *p, const Contraction *contraction) {
    Context *cx = p->cx;
    Nodes own = contraction->depth;
    Nodes sizes = {0};
    Node *total = constant(p, 1);
    for (size_t i = 0; i < own.count; i++) {
        nodes_push(cx, &sizes, index_max(cx, range_end(own.items[i]), constant(p, 0)));
        total = index_mul(cx, total, sizes.items[i]);
    }
    p->depth = ir_index_variable(cx, "k", total);
    Node *rest = p->depth;
    for (size_t i = own.count; i-- > 0;) {
        Node *size = sizes.items[i];
        sizes.items[i] = i ? index_mod(cx, rest, size) : rest;
        rest = index_div(cx, rest, size);
    }
    p->left = ir_substitute(cx, contraction->left, own.items, sizes.items, own.count);
    p->right = ir_substitute(cx, contraction->right, own.items, sizes.items, own.count);
}

static Node *allocate(const Product *p, const char *name, Node *const *sizes, size_t rank,
                      Nodes *out) {
    return ir_let(p->cx, out, name,
                  IR(p->cx, OP_ALLOCATE, type_tensor(p->cx, p->element, sizes, rank)));
}

static Node *strip_loop(const Product *p, Node *panel_count, const Region *finished) {
    Context *cx = p->cx;
    Node *first_row = steps_of(p, "row", range_end(p->row), p->blocking.kernel_rows);
    Nodes body = {0};
    pack_strip(p, first_row, &body);
    Node *panel = ir_index_variable(cx, "panel", panel_count);
    Nodes each_panel = {0};
    prefetch_for_kernel(p, first_row, panel, finished, &each_panel);
    nodes_push(cx, &each_panel, kernel(p, first_row, panel));
    nodes_push(cx, &body, ir_for(cx, panel, each_panel));
    if (finished) {
        Node *rows = ir_span_length(cx, first_row);
        Node *write = region_write(cx, region_narrow(cx, *finished, p->row, first_row, rows));
        nodes_push(cx, &body, in_last_block(p, IR(cx, OP_BLOCK, write)));
    }
    return ir_for(cx, first_row, body);
}

Region pack_product(Context *cx, const CpuMachine *machine, Region region, Node *reduction,
                    Contraction contraction, bool finish, Nodes *out) {
    Product p = {.cx = cx,
                 .blocking = blocking_for(machine, element_of(reduction)),
                 .element = element_of(reduction),
                 .row = contraction.row,
                 .column = contraction.column};
    join_depth(&p, &contraction);
    Node *width = constant(&p, p.blocking.kernel_columns);
    Node *most_depth = constant(&p, p.blocking.depth);
    Node *panel_count =
        ir_let(cx, out, "panel_count", index_ceil_div(cx, range_end(p.column), width));
    Node *padded_rows = index_round_up(cx, range_end(p.row), p.blocking.kernel_rows);
    p.sums = allocate(&p, "sums", IR_ARGS(padded_rows, index_mul(cx, panel_count, width)), out);
    /* One spare row keeps the panels from all falling in the same sets of the cache. */
    p.panels =
        allocate(&p, "panels", IR_ARGS(panel_count, index_offset(cx, most_depth, 1), width), out);
    p.strip = allocate(&p, "strip", IR_ARGS(constant(&p, p.blocking.kernel_rows), most_depth), out);
    region.element =
        ir_replace(cx, region.element, reduction, ir_at(cx, p.sums, (Node *[]){p.row, p.column}));

    /* An empty sum still takes one block, of no depth, to write its zeros. */
    Node *total_depth = range_end(p.depth);
    p.block = steps_of(&p, "block", index_max(cx, total_depth, constant(&p, 1)), p.blocking.depth);
    Nodes body = {0};
    p.block_depth =
        ir_let(cx, &body, "depth", index_min(cx, most_depth, index_sub(cx, total_depth, p.block)));
    pack_panels(&p, &body);
    nodes_push(cx, &body, strip_loop(&p, panel_count, finish ? &region : NULL));
    nodes_push(cx, out, ir_for(cx, p.block, body));
    return region;
}
