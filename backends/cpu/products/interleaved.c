/* interleaved.c: a product of bytes, such as w[k / 4, n, k % 4] * x[m, k], that lies in memory as
 * the dot product instructions take it. It packs nothing, and each lane holds a result of its own.
 *
 *   for each kernel's columns:
 *     for each kernel's rows, and then each row that is left:
 *       y[rows, columns] = the whole expression, with its sums in registers
 *   the columns that are left, a row at a time */
#include "backends/cpu/products/interleaved.h"

#include "backends/cpu/products/operands.h"
#include "backends/cpu/values/dots.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* The lanes of the widest machine: what is in order over these is in order over fewer. */
enum { WIDEST = 16 };

static Node *find_dots(Context *cx, Node *expression, Node *index) {
    Nodes sums = ir_collect(cx, expression, OP_REDUCE);
    for (size_t i = 0; i < sums.count; i++) {
        Node *term = ir_last(sums.items[i]);
        if (!is_byte_product(term)) {
            Node *inner = find_dots(cx, term, index);
            if (inner) return inner;
            continue;
        }
        Lanes lanes = lanes_new(cx, WIDEST, NULL);
        Node *position = index_add(cx, steps_over(cx, "start", index, WIDEST), lanes.index);
        if (is_dot_across(cx, ir_replace(cx, sums.items[i], index, position), lanes))
            return sums.items[i];
    }
    return NULL;
}

bool is_interleaved(Context *cx, Node *expression, Node *index) {
    return index && find_dots(cx, expression, index);
}

/* A sum of scaled blocks takes two registers for each vector of results. */
static KernelShape kernel_of(Context *cx, const CpuMachine *machine, Node *element) {
    enum { VECTORS = 2, SPARE_REGISTERS = 2, MOST_ROWS = 6 };
    int64_t sums = (int64_t)ir_collect(cx, element, OP_REDUCE).count;
    int64_t rows = (machine->vector_registers - VECTORS - SPARE_REGISTERS) / (sums * 2 * VECTORS);
    rows = rows > MOST_ROWS ? MOST_ROWS : rows;
    return (KernelShape){rows ? rows : 1, VECTORS * blocking_for(machine, TYPE_I32).lanes};
}

bool match_interleaved(Context *cx, const CpuMachine *machine, Node *element, Nodes indices,
                       Interleaved *product) {
    Node *column = innermost_index(cx, indices);
    Node *dots = column ? find_dots(cx, element, column) : NULL;
    if (!dots) return false;
    *product = (Interleaved){.column = column, .kernel = kernel_of(cx, machine, element)};
    Nodes reads = accesses_of(cx, dots, NULL);
    for (size_t axis = 0; indices.items[axis] != column; axis++) {
        Node *index = indices.items[axis];
        bool is_row = !is_single_trip(cx, index) && can_widen(cx, element, index);
        for (size_t i = 0; i < reads.count; i++)
            is_row &=
                !ir_mentions(cx, reads.items[i], index) || !ir_mentions(cx, reads.items[i], column);
        if (is_row) product->row = index;
    }
    if (!product->row) product->kernel.rows = 1;
    return true;
}

static void write_rows(Context *cx, Region region, Node *index, Run run, int64_t step, Nodes *out) {
    if (is_integer_constant(run.length, 0)) return;
    if (!index) {
        nodes_push(cx, out, region_write(cx, region));
        return;
    }
    Node *end = index_add(cx, run.first, run.length);
    Node *row = ir_loop_variable(cx, index->text, run.first, end, ir_index(cx, step));
    region = region_narrow(cx, region, index, row, ir_index(cx, step));
    nodes_push(cx, out, loop_of(cx, row, region_write(cx, region)));
}

void write_interleaved(Context *cx, Region region, Interleaved product, Nodes *out) {
    KernelShape kernel = product.kernel;
    EXPLAIN(cx, cx->here, "pack", "gave a product of interleaved bytes a kernel of %d x %d sums",
            (int)kernel.rows, (int)kernel.columns);
    Node *zero = ir_index(cx, 0);
    Node *rows = product.row ? index_length(cx, product.row) : ir_index(cx, 1);
    Node *tall = kernel.rows > 1 ? whole_steps(cx, rows, kernel.rows) : zero;
    Node *wide = whole_steps(cx, range_end(product.column), kernel.columns);
    Node *column = ir_loop_variable(cx, "column", zero, wide, ir_index(cx, kernel.columns));
    Region part = region_narrow(cx, region, product.column, column, range_step(column));
    Nodes body = {0};
    write_rows(cx, part, product.row, (Run){zero, tall}, kernel.rows, &body);
    write_rows(cx, part, product.row, (Run){tall, index_sub(cx, rows, tall)}, 1, &body);
    if (wide != zero) nodes_push(cx, out, ir_for(cx, column, body));

    Node *rest = index_sub(cx, index_length(cx, product.column), wide);
    if (rest == zero) return;
    Nodes edge = {0};
    part = region_narrow(cx, region, product.column, wide, rest);
    write_rows(cx, part, product.row, (Run){zero, rows}, 1, &edge);
    nodes_push(cx, out, ir_if_less(cx, zero, rest, ir_block(cx, edge)));
}
