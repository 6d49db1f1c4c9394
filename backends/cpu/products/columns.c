#include "backends/cpu/products/columns.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/region.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* Rows this short are one run of memory, however many a pass takes; and each pass waits for the
 * totals of the last. */
enum { SHORT_ROW = 64, SHORT_ROWS_PER_PASS = 32 };
/* Where the length is known only at run time, rows of this many are taken in a single pass. */
enum { VERY_SHORT_ROW = 16 };

typedef struct {
    Context *cx;
    Node *totals, *index;
    Op combine;
    Node *row, *term;
} Columns;

/* The reduction over so many rows from `first` on. */
static Node *over_rows(const Columns *c, Node *first, Node *count) {
    Context *cx = c->cx;
    Node *within = ir_index_variable(cx, c->row->text, count);
    return ir_reduce(cx, c->combine, &within, 1,
                     ir_replace(cx, c->term, c->row, index_add(cx, first, within)));
}

static void add_in_blocks(const Columns *c, int64_t rows, Nodes *out) {
    Context *cx = c->cx;
    Element element = element_of(c->totals);
    Node *index = c->index;
    Node *identity = ir_constant(cx, element, scalar_identity(c->combine, element));
    nodes_push(cx, out, write_vector(cx, c->totals, index, identity));
    Node *pass = steps_over(cx, "block", c->row, rows);
    Node *part = over_rows(c, pass, ir_span_length(cx, pass));
    Node *next = IR(cx, c->combine, ir_at(cx, c->totals, &index), part);
    nodes_push(cx, out, loop_of(cx, pass, write_vector(cx, c->totals, index, next)));
}

static bool reads_narrow_rows(const Columns *c) {
    Nodes reads = accesses_of(c->cx, c->term, NULL);
    for (size_t i = 0; i < reads.count; i++)
        if (ir_mentions(c->cx, reads.items[i], c->index) &&
            !element_is_narrow(element_of(reads.items[i])))
            return false;
    return true;
}

/* A pass takes a few rows from far apart, a little of each in turn. Memory is then read as a few
 * long runs, at an even pace. The rows that are left over start the totals. */
static void add_from_apart(const Columns *c, Node *is_short, Nodes *out) {
    Context *cx = c->cx;
    int64_t runs = reads_narrow_rows(c) ? ROWS_PER_PASS : ROWS_PER_PASS / 2;
    Node *index = c->index;
    Node *rows = index_length(cx, c->row);
    Node *share = index_div(cx, rows, ir_index(cx, runs));
    share = ir_name(cx, out, "share", IR(cx, OP_SELECT, is_short, ir_index(cx, 0), share));
    Node *taken = index_scale(cx, share, runs);
    Node *rest = over_rows(c, taken, index_sub(cx, rows, taken));
    nodes_push(cx, out, write_vector(cx, c->totals, index, rest));
    Node *pass = ir_index_variable(cx, c->row->text, share);
    Node *next = ir_at(cx, c->totals, &index);
    for (int64_t run = 0; run < runs; run++) {
        Node *row = index_add(cx, pass, index_scale(cx, share, run));
        next = IR(cx, c->combine, next, ir_replace(cx, c->term, c->row, row));
    }
    nodes_push(cx, out, loop_of(cx, pass, write_vector(cx, c->totals, index, next)));
}

void reduce_into(Context *cx, Node *totals, Node *index, Node *reduction, Nodes *out) {
    Node *row = reduction->args[0]->args[0];
    if (reduction->count > 2 || runs_along_depth(cx, reduction, index) ||
        ir_mentions(cx, range_end(row), index)) {
        nodes_push(cx, out, write_vector(cx, totals, index, reduction));
        return;
    }
    Columns c = {cx, totals, index, (Op)reduction->value.i, row, ir_last(reduction)};
    Node *whole = whole_length(cx, index);
    bool is_plain = arithmetic_cost(cx, c.term) <= LIGHT_WORK && c.combine != OP_MUL &&
                    !ir_contains(cx, c.term, OP_REDUCE) && !strided_access_count(cx, c.term, index);
    if (whole && index_proves_le(cx, whole, ir_index(cx, SHORT_ROW)))
        add_in_blocks(&c, SHORT_ROWS_PER_PASS, out);
    else if (whole && is_plain)
        add_from_apart(&c, is_less(cx, whole, ir_index(cx, VERY_SHORT_ROW + 1)), out);
    else
        add_in_blocks(&c, ROWS_PER_PASS, out);
}
