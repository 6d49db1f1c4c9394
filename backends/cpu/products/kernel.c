/* kernel.c: the innermost loop of a packed product, whose sums stay in registers. */
#include "backends/cpu/products/packed.h"

#include "compiler/ir/rewrite.h"

typedef struct {
    Node *first_row, *panel;
    Run columns;    /* of the panel */
    bool by_halves; /* it takes words of bf16 apart, for the sake of subnormal numbers */
} Kernel;

/* The left operand in a row of the strip. Finding joined rows takes divisions, so each is named in
 * `out`, and the choice among the names is gone once the kernel is unrolled. */
static Node *left_in_place(const Packed *p, Node *first_row, Node *i, Nodes *out) {
    Context *cx = p->cx;
    const Product *product = p->product;
    Nodes axes = product->axes.rows;
    if (axes.count == 1)
        return ir_replace(cx, p->left_by_axes, p->row, row_in_strip(p, first_row, i));
    Nodes positions = nodes_sized(cx, axes.count);
    for (int64_t row = 0; row < p->blocking.kernel.rows; row++) {
        Node *joined = ir_name(cx, out, "row", row_in_strip(p, first_row, constant(p, row)));
        Node *is_this_row = IR(cx, OP_EQ, i, constant(p, row));
        for (size_t axis = 0; axis < axes.count; axis++) {
            Node *position =
                ir_name(cx, out, axes.items[axis]->text,
                        ir_replace(cx, product->row_positions.items[axis], p->row, joined));
            Node **chosen = &positions.items[axis];
            *chosen = row ? IR(cx, OP_SELECT, is_this_row, position, *chosen) : position;
        }
    }
    return ir_substitute(cx, p->left_by_axes, axes.items, positions.items, axes.count);
}

/* Gives the kernel's loops along the block, and their place in it. Makes `left` use them. */
static Nodes loops_of_windows(const Packed *p, Node **left, Node **k) {
    Context *cx = p->cx;
    Nodes own = p->product->depths;
    Nodes loops = nodes_sized(cx, own.count);
    *k = constant(p, 0);
    for (size_t i = 0; i < own.count; i++) {
        Node *end = i ? index_length(cx, own.items[i]) : index_div(cx, p->block.length, p->taps);
        loops.items[i] = ir_index_variable(cx, own.items[i]->text, end);
        *k = index_add(cx, index_mul(cx, *k, end), loops.items[i]);
    }
    *left = ir_substitute(cx, *left, own.items + 1, loops.items + 1, own.count - 1);
    Node *channel = index_add(cx, index_div(cx, p->block.first, p->taps), loops.items[0]);
    *left = ir_replace(cx, *left, own.items[0], channel);
    return loops;
}

/* `left` and `right` are words at `k`. */
static Node *sum_by_halves(Context *cx, Node *left, Node *right, Node *k) {
    Node *two = ir_index(cx, 2);
    Node *step = ir_index_variable(cx, "k", index_mul(cx, range_end(k), two));
    Node *half = index_mod(cx, step, two);
    left = half_of_word(cx, left, half);
    Node *term = IR(cx, OP_MUL, left, half_of_word(cx, right, half));
    return ir_reduce(cx, OP_ADD, &step, 1, ir_replace(cx, term, k, index_div(cx, step, two)));
}

static Node *kernel_sum(const Packed *p, Kernel kernel, Node *i, Node *j, Nodes *before) {
    Context *cx = p->cx;
    Node *first_row = kernel.first_row;
    Node *k = ir_index_variable(cx, "k", p->block.length);
    Nodes loops = {0};
    nodes_push(cx, &loops, k);
    Node *in_band = index_sub(cx, row_in_strip(p, first_row, i), p->band.first);
    Node *in_strip = p->is_turned ? in_band : i;
    Node *left = p->strip ? ir_at(cx, p->strip, (Node *[]){in_strip, k})
                          : left_in_place(p, first_row, i, before);
    if (p->has_windows)
        loops = loops_of_windows(p, &left, &k);
    else
        left = ir_replace(cx, left, p->depth, index_add(cx, p->block.first, k));
    Node *depth = p->panels && !p->is_prepacked ? k : index_add(cx, p->block.first, k);
    Node *right = p->panels ? ir_at(cx, p->panels, (Node *[]){kernel.panel, depth, j})
                            : operand_at(cx, right_of(p->product, 0),
                                         index_add(cx, first_column(p, kernel.panel), j), depth);
    if (kernel.by_halves) return sum_by_halves(cx, left, right, k);
    Node *term =
        has_words(p) ? word_product(cx, p->words, left, right) : IR(cx, OP_MUL, left, right);
    Node *sum = ir_reduce(cx, OP_ADD, loops.items, loops.count, term);
    return p->excess ? IR(cx, OP_SUB, sum, ir_at(cx, p->excess, &in_strip)) : sum;
}

static Node *write_sums(const Packed *p, Kernel kernel, Nodes *before) {
    Context *cx = p->cx;
    Node *i = ir_index_variable(cx, p->row->text, constant(p, p->blocking.kernel.rows));
    Node *j = ir_index_variable(cx, p->column->text, kernel.columns.length);
    Loc statement = cx->here;
    cx->here = p->product->reductions.items[0]->loc; /* a profile tells it from its epilogue */
    Node *sum = kernel_sum(p, kernel, i, index_add(cx, kernel.columns.first, j), before);
    cx->here = statement;
    Node *origin[2] = {sums_row(p, kernel.first_row, constant(p, 0))};
    origin[1] = index_scale(cx, kernel.panel, p->blocking.kernel.columns);
    origin[1] = index_add(cx, origin[1], kernel.columns.first);
    Node *row = index_add(cx, origin[0], i);
    Node *earlier = ir_at(cx, p->sums, (Node *[]){row, index_add(cx, origin[1], j)});
    Node *is_later_block = is_less(cx, constant(p, 0), p->block.first);
    Node *total = IR(cx, OP_SELECT, is_later_block, IR(cx, OP_ADD, sum, earlier), sum);
    return region_write(cx, region_new(cx, p->sums, origin, (Node *[]){i, j}, total));
}

static bool has_narrow_edge(const Packed *p) {
    enum { COLUMNS_TO_A_SPARED_ONE = 32 };
    int64_t width = p->blocking.kernel.columns;
    int64_t lanes = p->blocking.lanes;
    Node *columns = range_end(p->column);
    if (!gains_by_narrow_edge(p->blocking) || index_is_multiple(p->cx, columns, width))
        return false;
    if (columns->op != OP_CONSTANT) return true;
    int64_t spared = (width - columns->value.i % width) % width / lanes * lanes;
    return spared * COLUMNS_TO_A_SPARED_ONE > columns->value.i;
}

Node *multiply_panel(const Packed *p, Node *first_row, Node *panel, Nodes *before) {
    Context *cx = p->cx;
    int64_t width = p->blocking.kernel.columns;
    Kernel whole = {first_row, panel, {constant(p, 0), constant(p, width)}, false};
    Node *sums = IR(cx, OP_BLOCK, write_sums(p, whole, before));
    if (has_bf16_words(p)) {
        whole.by_halves = true;
        Node *is_safe = stays_normal(cx, p->left_exponent, p->right_exponent);
        return IR(cx, OP_IF, is_safe, sums, IR(cx, OP_BLOCK, write_sums(p, whole, before)));
    }
    if (!has_narrow_edge(p)) return sums;
    Node *lanes = constant(p, p->blocking.lanes);
    Node *filled = index_sub(cx, range_end(p->column), first_column(p, panel));
    Node *most = constant(p, width - p->blocking.lanes);
    Node *vector =
        ir_loop_variable(cx, "vector", constant(p, 0), index_min(cx, filled, most), lanes);
    Node *narrow = write_sums(p, (Kernel){first_row, panel, {vector, lanes}, false}, before);
    Node *is_wide = is_less(cx, most, filled);
    return IR(cx, OP_IF, is_wide, sums, IR(cx, OP_BLOCK, loop_of(cx, vector, narrow)));
}
