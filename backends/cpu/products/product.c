/* product.c: finds a write's matrix products, and gives each one index of rows and of depth. */
#include "backends/cpu/products/product.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/together.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

#include <math.h>

bool match_matrix_product(Context *cx, Node *reduction, Nodes indices, Contraction *contraction) {
    Nodes moving = {0};
    for (size_t i = 0; i < indices.count; i++)
        if (!is_single_trip(cx, indices.items[i])) nodes_push(cx, &moving, indices.items[i]);
    return match_contraction(cx, reduction, moving, contraction) && contraction->row &&
           contraction->column;
}

static bool match_oriented(Context *cx, Node *sum, Nodes indices, bool is_swapped, Contraction *c) {
    if (!match_matrix_product(cx, sum, indices, c)) return false;
    if (is_swapped) *c = (Contraction){c->column, c->row, c->depth, c->right, c->left};
    return true;
}

static bool is_row_of(Context *cx, const Contraction *c, Node *index) {
    return ir_mentions(cx, c->left, index) && !ir_mentions(cx, c->right, index) &&
           !ranges_follow(cx, c->depth, (Nodes){.items = &index, .count = 1});
}

static int64_t known_length(Context *cx, const Node *index) {
    const Node *length = whole_length(cx, index);
    return length && length->op == OP_CONSTANT ? length->value.i : 0;
}

/* If the right operand runs along the depth, packing it means turning all of it. Where the rows are
 * few, it costs less to turn them and the result, and to read it as it is. */
static bool turns_less_swapped(Context *cx, const Contraction *c, Nodes indices) {
    enum { TURN_COST = 24, USUAL_LANES = 16 };
    if (c->depth.count > 1 || indices.items[indices.count - 1] != c->column) return false;
    Node *k = c->depth.items[0];
    for (size_t axis = 0; indices.items[axis] != c->row; axis++)
        if (!is_single_trip(cx, indices.items[axis]) && is_row_of(cx, c, indices.items[axis]))
            return false;
    double rows = (double)known_length(cx, c->row);
    double columns = (double)known_length(cx, c->column);
    double depth = (double)known_length(cx, k);
    if (rows <= FEW_ROWS || !columns || !depth ||
        !operand_is_turned(cx, (Operand){c->right, c->column, k}))
        return false;
    double padded = ceil(rows / USUAL_LANES) * USUAL_LANES;
    return padded * (1 + 2 * TURN_COST / columns + TURN_COST / depth) < rows + TURN_COST;
}

/* Vectors would run along one short row of an image at a time, and a copy of its windows would
 * repeat each element. Along the filters, neither happens. */
static bool is_better_swapped(Context *cx, const Contraction *c, Nodes indices) {
    enum { FEWEST_FILTERS = 8 };
    if (index_proves_lt(cx, range_end(c->row), ir_index(cx, FEWEST_FILTERS))) return false;
    if (turns_less_swapped(cx, c, indices)) return true;
    Contraction swapped = {c->column, c->row, c->depth, c->right, c->left};
    Node *column = c->column;
    if (reads_windows(cx, c->right, (Nodes){.items = &column, .count = 1}, c->depth)) return true;
    Node *before = indices.items[indices.count - 2];
    return column == indices.items[indices.count - 1] && is_row_of(cx, &swapped, before) &&
           !is_single_trip(cx, before) && !index_is_multiple(cx, range_end(column), 16) &&
           strided_access_count(cx, c->right, column) == 0;
}

bool find_product_axes(Context *cx, Node *element, Nodes indices, ProductAxes *axes) {
    Nodes sums = ir_collect(cx, element, OP_REDUCE);
    LIST(Contraction) products = {0};
    *axes = (ProductAxes){0};
    for (size_t i = 0; i < sums.count; i++) {
        Contraction c;
        if (!products.count && match_matrix_product(cx, sums.items[i], indices, &c)) {
            axes->first = sums.items[i];
            axes->is_swapped = is_better_swapped(cx, &c, indices);
        }
        if (match_oriented(cx, sums.items[i], indices, axes->is_swapped, &c) &&
            (!products.count ||
             (c.row == products.items[0].row && c.column == products.items[0].column)))
            LIST_PUSH(&cx->arena, &products, c);
    }
    if (!products.count) return false;
    axes->column = products.items[0].column;
    Node *row = products.items[0].row;
    for (size_t axis = 0; indices.items[axis] != row; axis++) {
        bool is_row = !is_single_trip(cx, indices.items[axis]);
        for (size_t i = 0; i < products.count; i++)
            is_row &= is_row_of(cx, &products.items[i], indices.items[axis]);
        if (is_row) nodes_push(cx, &axes->rows, indices.items[axis]);
    }
    nodes_push(cx, &axes->rows, row);
    return true;
}

bool is_product_axis(ProductAxes axes, const Node *index) {
    for (size_t i = 0; i < axes.rows.count; i++)
        if (axes.rows.items[i] == index) return true;
    return index == axes.column;
}

Node *whole_rows(Context *cx, ProductAxes axes) {
    Node *rows = ir_index(cx, 1);
    for (size_t i = 0; rows && i < axes.rows.count; i++) {
        Node *length = whole_length(cx, axes.rows.items[i]);
        rows = length ? index_mul(cx, rows, length) : NULL;
    }
    return rows;
}

bool find_product(Context *cx, const CpuMachine *machine, Region region, ProductAxes axes,
                  Product *p) {
    *p = (Product){.cx = cx, .machine = machine, .axes = axes};
    Nodes sums = ir_collect(cx, region.element, OP_REDUCE);
    bool is_alone = false;
    for (size_t i = 0; i < sums.count; i++) {
        Node *sum = sums.items[i];
        Contraction c;
        if (!match_oriented(cx, sum, region.indices, axes.is_swapped, &c) ||
            c.row != last_row(axes) || c.column != axes.column)
            continue;
        if (!p->left) {
            p->depths = c.depth;
            p->left = c.left;
            p->element = element_of(sum);
            is_alone = packed_panels(cx, machine, (Operand){c.right, c.column, c.depth.items[0]});
        } else if (is_alone || c.left != p->left || !share_a_loop(sum, p->reductions.items[0])) {
            p->others++;
            continue;
        }
        nodes_push(cx, &p->rights, c.right);
        nodes_push(cx, &p->reductions, sum);
    }
    return p->left != NULL;
}

/* One index for all of these, and what each of them then is. */
static Node *joined(Context *cx, Nodes indices, Nodes *positions) {
    Node *total = ir_index(cx, 1);
    for (size_t i = 0; i < indices.count; i++)
        total = index_mul(cx, total, index_length(cx, indices.items[i]));
    Node *index = ir_index_variable(cx, indices.items[indices.count - 1]->text, total);
    *positions = nodes_sized(cx, indices.count);
    Node *rest = index;
    for (size_t i = indices.count; i-- > 0;) {
        Node *size = index_length(cx, indices.items[i]);
        positions->items[i] = i ? index_mod(cx, rest, size) : rest;
        rest = index_div(cx, rest, size);
    }
    return index;
}

void join_row_axes(Product *p) {
    Nodes rows = p->axes.rows;
    p->row_positions = rows;
    p->row = rows.count == 1 ? rows.items[0] : joined(p->cx, rows, &p->row_positions);
    p->left = ir_substitute(p->cx, p->left, rows.items, p->row_positions.items, rows.count);
}

void join_depths(Product *p) {
    Nodes own = p->depths;
    Nodes positions = {0};
    p->depth = joined(p->cx, own, &positions);
    p->left = ir_substitute(p->cx, p->left, own.items, positions.items, own.count);
    for (size_t i = 0; i < p->rights.count; i++)
        p->rights.items[i] =
            ir_substitute(p->cx, p->rights.items[i], own.items, positions.items, own.count);
}

Operand left_of(const Product *p) { return (Operand){p->left, p->row, p->depth}; }

Operand right_of(const Product *p, size_t sibling) {
    return (Operand){p->rights.items[sibling], p->axes.column, p->depth};
}

Node *joined_row(const Product *p) {
    Node *row = ir_index(p->cx, 0);
    for (size_t i = 0; i < p->axes.rows.count; i++) {
        Node *index = p->axes.rows.items[i];
        row = index_add(p->cx, index_mul(p->cx, row, index_length(p->cx, index)), index);
    }
    return row;
}

Node *most_rows(const Product *p, KernelShape kernel) {
    Node *rows = ir_index(p->cx, 1);
    for (size_t i = 0; i < p->axes.rows.count; i++)
        rows = index_mul(p->cx, rows, longest_length(p->cx, p->axes.rows.items[i]));
    return index_round_up(p->cx, rows, kernel.rows);
}

Region region_of_row(const Product *p, Region region, Node *row) {
    for (size_t i = 0; i < p->axes.rows.count; i++)
        region = region_narrow(p->cx, region, p->axes.rows.items[i],
                               ir_replace(p->cx, p->row_positions.items[i], p->row, row),
                               ir_index(p->cx, 1));
    return region;
}
