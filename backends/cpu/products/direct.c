/* direct.c: a matrix product that reads its right operand where it is, because too few rows would
 * reuse a copy, or because it all fits L1.
 *
 *   for each pass along the depth:          a few rows of a large matrix, or all of a small one
 *     for each kernel's columns:
 *       for each kernel's rows: sums[rows, columns] += left @ right
 *
 * If memory runs along the depth, there is one pass, and the kernel is a block of dot products. */
#include "backends/cpu/accesses.h"
#include "backends/cpu/products/product.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* The least depth that pays for adding up the lanes of each dot product, and the most rows of a
 * matrix that counts as small. */
enum { LEAST_DEPTH = 64, SMALL_ROWS = 64 };

typedef struct {
    Context *cx;
    const Product *product;
    Operand left, right;
    bool takes_dots;
    KernelShape kernel;
    KernelShape edge; /* for the columns that no whole kernel covers; no rows if it has none */
    Node *pass_length;
    Run pass;
} Direct;

static Node *is_at_most(Context *cx, Node *size, int64_t most) {
    return size ? is_less(cx, size, ir_index(cx, most + 1)) : ir_number(cx, TYPE_BOOL, 0);
}

static int64_t l1_elements(const Product *p) {
    return p->machine->l1_bytes / 2 / element_bytes(p->element);
}

/* The answer decides the order of sums, so it must not depend on where tiles are cut. */
static Node *fits_l1(const Product *p, Node *columns) {
    Context *cx = p->cx;
    Node *depth = whole_length(cx, p->depth);
    Node *elements = columns && depth ? index_mul(cx, depth, columns) : NULL;
    return is_at_most(cx, elements, l1_elements(p));
}

static Node *is_better_for(const Product *p, Operand right, Node *rows, Node *columns) {
    Context *cx = p->cx;
    bool is_dots = operand_is_turned(cx, right);
    if (packed_panels(cx, p->machine, right) || ir_contains(cx, right.value, OP_BRANCH) ||
        ir_contains(cx, right.value, OP_REDUCE) ||
        strided_access_count(cx, right.value, is_dots ? right.depth : right.index) >= ANOTHER_ROW)
        return ir_number(cx, TYPE_BOOL, 0);
    /* Each kernel's rows evaluate the operand again. */
    bool is_load = right.value->op == OP_AT;
    Node *has_few = is_at_most(cx, rows, FEW_ROWS / (arithmetic_cost(cx, right.value) ? 2 : 1));
    if (is_dots) {
        Node *is_shallow = is_at_most(cx, whole_length(cx, p->depth), LEAST_DEPTH - 1);
        Node *has_fewest = is_at_most(cx, rows, FEW_TERMS);
        return IR(cx, OP_AND, has_few, IR(cx, OP_OR, has_fewest, IR(cx, OP_NOT, is_shallow)));
    }
    Node *is_small = is_at_most(cx, is_load ? rows : NULL, SMALL_ROWS);
    return IR(cx, OP_OR, has_few, IR(cx, OP_AND, is_small, fits_l1(p, columns)));
}

static Region without_siblings(const Product *p, Region region) {
    for (size_t i = 0; i < p->reductions.count; i++)
        region.element = ir_replace(p->cx, region.element, p->reductions.items[i],
                                    ir_variable(p->cx, "sum", p->reductions.items[i]->type));
    return region;
}

Node *is_better_direct(Context *cx, const CpuMachine *machine, Region region, ProductAxes axes,
                       Node *rows, Node *columns) {
    Node *is_better = ir_number(cx, TYPE_BOOL, !axes.is_swapped);
    for (Product p; find_product(cx, machine, region, axes, &p);) {
        if (p.depths.count > 1 && reads_windows(cx, p.left, axes.rows, p.depths))
            return ir_number(cx, TYPE_BOOL, 0);
        join_row_axes(&p);
        join_depths(&p);
        for (size_t i = 0; i < p.rights.count; i++)
            is_better =
                IR(cx, OP_AND, is_better, is_better_for(&p, right_of(&p, i), rows, columns));
        region = without_siblings(&p, region);
    }
    return is_better;
}

static Node *held_below(Context *cx, Node *position, const Node *index) {
    return index_min(cx, position, index_offset(cx, range_end(index), -1));
}

/* The sum of this pass. Rows past the edge repeat the last one. */
static Node *sum_at(const Direct *d, Node *row, Node *column) {
    Context *cx = d->cx;
    Node *k = ir_index_variable(cx, "k", d->pass.length);
    Node *depth = index_add(cx, d->pass.first, k);
    Node *left = operand_at(cx, d->left, held_below(cx, row, d->left.index), depth);
    Node *right = operand_at(cx, d->right, column, depth);
    Loc statement = cx->here;
    cx->here = d->product->reductions.items[0]->loc; /* a profile tells it from its epilogue */
    Node *sum = ir_reduce(cx, OP_ADD, &k, 1, IR(cx, OP_MUL, left, right));
    cx->here = statement;
    return sum;
}

/* Vectors stop at the last column, and dot products repeat it. */
static Node *add_to_sums(const Direct *d, Node *sums, Node *first_row, Node *first_column,
                         Node *width) {
    Context *cx = d->cx;
    Node *i = ir_index_variable(cx, d->left.index->text, range_step(first_row));
    Node *j = ir_index_variable(cx, d->right.index->text, width);
    Node *place[2] = {index_add(cx, first_row, i)};
    place[1] = index_add(cx, first_column, j);
    Node *sum =
        sum_at(d, place[0], d->takes_dots ? held_below(cx, place[1], d->right.index) : place[1]);
    Node *total = IR(cx, OP_SELECT, is_less(cx, ir_index(cx, 0), d->pass.first),
                     IR(cx, OP_ADD, sum, ir_at(cx, sums, place)), sum);
    Node *origin[2] = {first_row, first_column};
    return region_write(cx, region_new(cx, sums, origin, (Node *[]){i, j}, total));
}

static void run_kernels(const Direct *d, Node *sums, KernelShape kernel, Node *first, Node *end,
                        bool are_whole, Nodes *out) {
    Context *cx = d->cx;
    Node *column = ir_loop_variable(cx, "column", first, end, ir_index(cx, kernel.columns));
    Node *row = steps_over(cx, "row", d->left.index, kernel.rows);
    Node *width = are_whole ? range_step(column) : ir_span_length(cx, column);
    nodes_push(cx, out,
               loop_of(cx, column, loop_of(cx, row, add_to_sums(d, sums, row, column, width))));
}

static void run_pass(const Direct *d, Node *sums, Nodes *out) {
    Context *cx = d->cx;
    Node *zero = ir_index(cx, 0);
    if (!d->edge.rows) {
        run_kernels(d, sums, d->kernel, zero, range_end(d->right.index), d->takes_dots, out);
        return;
    }
    Node *whole = whole_steps(cx, range_end(d->right.index), d->kernel.columns);
    run_kernels(d, sums, d->kernel, zero, whole, true, out);
    run_kernels(d, sums, d->edge, whole, range_end(d->right.index), false, out);
}

static Node *sum_in_passes(Direct *d, Nodes *out) {
    Context *cx = d->cx;
    Node *sizes[2] = {most_rows(d->product, d->edge.rows ? d->edge : d->kernel)};
    sizes[1] = index_round_up(cx, index_length(cx, d->right.index), d->kernel.columns);
    sizes[1] = index_offset(cx, sizes[1], line_length(d->product->element));
    Node *sums = allocate_buffer(cx, "sums", d->product->element, sizes, 2, out);
    Node *depth = index_length(cx, d->right.depth);
    bool is_one_pass = d->pass_length == depth;
    Nodes each_pass = {0};
    d->pass = (Run){ir_index(cx, 0), depth};
    if (!is_one_pass) {
        Node *step = ir_name(cx, out, "pass_depth", index_max(cx, d->pass_length, ir_index(cx, 1)));
        d->pass = depth_blocks(cx, d->right.depth, step, &each_pass);
    }
    run_pass(d, sums, &each_pass);
    nodes_push(cx, out,
               is_one_pass ? ir_block(cx, each_pass) : ir_for(cx, d->pass.first, each_pass));
    return sums;
}

/* Whole kernels with little left to do need no buffer of sums. */
static bool can_finish_in_registers(const Direct *d, Region region) {
    Context *cx = d->cx;
    const Product *p = d->product;
    return !d->takes_dots && !p->others && p->rights.count == 1 && p->axes.rows.count == 1 &&
           d->pass_length == index_length(cx, p->depth) &&
           index_is_multiple(cx, range_end(p->row), d->kernel.rows) &&
           innermost_index(cx, region.indices) == p->axes.column &&
           ir_collect(cx, region.element, OP_REDUCE).count == 1 &&
           arithmetic_cost(cx, without_siblings(p, region).element) <= LIGHT_WORK;
}

static void finish_in_registers(Direct *d, Region region, Nodes *out) {
    Context *cx = d->cx;
    d->pass = (Run){ir_index(cx, 0), d->pass_length};
    region.element = ir_replace(cx, region.element, d->product->reductions.items[0],
                                sum_at(d, d->left.index, d->right.index));
    Node *column = steps_over(cx, "column", d->right.index, d->kernel.columns);
    Node *row = steps_over(cx, "row", d->left.index, d->kernel.rows);
    region = region_narrow(cx, region, d->left.index, row, range_step(row));
    region = region_narrow(cx, region, d->right.index, column, ir_span_length(cx, column));
    nodes_push(cx, out, loop_of(cx, row, loop_of(cx, column, region_write(cx, region))));
}

static Direct plan_direct(const Product *p, size_t sibling, Node *columns) {
    Context *cx = p->cx;
    Direct d = {.cx = cx, .product = p, .left = left_of(p), .right = right_of(p, sibling)};
    d.takes_dots = operand_is_turned(cx, d.right);
    d.kernel = kernel_for(p->machine, p->element, d.takes_dots, range_end(p->row),
                          range_end(p->axes.column));
    if (!d.takes_dots && !(columns && columns->op == OP_CONSTANT))
        d.edge = edge_kernel(p->machine, p->element, d.kernel);
    d.pass_length = index_length(cx, p->depth);
    if (!d.takes_dots && !index_proves_le(cx, d.pass_length, ir_index(cx, ROWS_PER_PASS)))
        d.pass_length =
            IR(cx, OP_SELECT, fits_l1(p, columns), d.pass_length, ir_index(cx, ROWS_PER_PASS));
    EXPLAIN(cx, cx->here, "pack", "gave a product of few rows a kernel of %d x %d %s, %s",
            (int)d.kernel.rows, (int)d.kernel.columns, d.takes_dots ? "dot products" : "sums",
            "which reads the right operand where it is");
    return d;
}

/* A copy of the left operand pays if many columns read it again. A right operand with more than two
 * axes is taken for one of a batch of small matrices, which have too few. */
static bool needs_left_copy(const Product *p) {
    Context *cx = p->cx;
    if (p->left->op != OP_AT || ir_contains(cx, offset_of(cx, p->left), OP_MOD)) return true;
    if (strided_access_count(cx, p->left, p->depth) && operand_is_turned(cx, right_of(p, 0)))
        return true;
    Nodes reads = accesses_of(cx, p->rights.items[0], NULL);
    if (reads.count == 1 && rank_of(reads.items[0]->args[0]) > 2) return false;
    Node *elements = index_mul(cx, range_end(p->row), range_end(p->depth));
    return !index_proves_le(cx, elements, ir_index(cx, l1_elements(p)));
}

void write_direct(Context *cx, const CpuMachine *machine, Region region, ProductAxes axes,
                  Node *columns, Nodes *out) {
    for (Product p; find_product(cx, machine, region, axes, &p);) {
        join_row_axes(&p);
        join_depths(&p);
        if (needs_left_copy(&p)) p.left = copy_left(cx, left_of(&p), out);
        for (size_t i = 0; i < p.rights.count; i++) {
            Direct d = plan_direct(&p, i, columns);
            if (can_finish_in_registers(&d, region)) {
                finish_in_registers(&d, region, out);
                return;
            }
            Node *sums = sum_in_passes(&d, out);
            region.element = ir_replace(cx, region.element, p.reductions.items[i],
                                        ir_at(cx, sums, (Node *[]){joined_row(&p), axes.column}));
        }
    }
    nodes_push(cx, out, region_write(cx, region));
}
