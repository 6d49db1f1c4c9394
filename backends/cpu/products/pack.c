/* pack.c: give each reduction in a write loops and buffers of its own, shaped for the caches.
 *   before: (write y O (map (over i) (over j) (exp (reduce add (over k) (mul A B)))))
 *   after:  the loops of packed.c, with (write y O (map (over i) (over j) (exp (at sums i j))))
 * Any other reduction, a matrix-vector product included, is done a row of results at a time. A
 * product whose number of rows is known only at run time gets a form for one, few and many. */
#include "backends/cpu/accesses.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/products/columns.h"
#include "backends/cpu/products/interleaved.h"
#include "backends/cpu/products/operands.h"
#include "backends/cpu/products/product.h"
#include "backends/cpu/together.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    const CpuMachine *machine;
} Packer;

static void pack_region(Packer *p, Region region, Nodes *out);

/* Puts the first index but these that takes several values in a loop round the region. */
static bool peel_outer_index(Packer *p, Region region, ProductAxes axes, Nodes *out) {
    Context *cx = p->cx;
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *index = region.indices.items[axis];
        if (is_product_axis(axes, index) || is_integer_constant(range_end(index), 1)) continue;
        Node *outer = ir_index_variable(cx, index->text, range_end(index));
        Nodes body = {0};
        pack_region(p, region_narrow(cx, region, index, outer, ir_index(cx, 1)), &body);
        nodes_push(cx, out, ir_for(cx, outer, body));
        return true;
    }
    return false;
}

/* An operand that is the same for every result is computed once, unless it is only a load. */
static Node *pack_shared_operand(Context *cx, Node *reduction, Node *index, NodeMap *packed,
                                 Nodes *out) {
    Nodes indices = {.items = &index, .count = 1};
    Contraction product;
    if (!match_contraction(cx, reduction, indices, &product) || !product.column ||
        product.depth.count > 1)
        return reduction;
    Node *k = product.depth.items[0];
    Node *sides[2];
    part_by_index(cx, ir_last(reduction), index, sides);
    if (sides[0] && ir_mentions(cx, sides[0], k) && !ir_mentions(cx, product.left, k))
        product = (Contraction){.left = sides[0], .right = sides[1]};
    if (arithmetic_cost(cx, product.left) == 0 && strided_access_count(cx, product.left, k) == 0)
        return reduction;
    Node *vector = map_get(packed, product.left);
    if (!vector || size_of(vector, 0) != index_length(cx, k)) {
        Node *fresh = ir_index_variable(cx, k->text, index_length(cx, k));
        vector =
            allocate_buffer(cx, "vector", element_of(reduction), IR_ARGS(range_end(fresh)), out);
        nodes_push(cx, out,
                   write_vector(cx, vector, fresh, ir_replace(cx, product.left, k, fresh)));
        map_put(cx, packed, product.left, vector);
    }
    return ir_with_body(cx, reduction, IR(cx, OP_MUL, ir_at(cx, vector, &k), product.right));
}

/* Reductions along memory give one result at a time, and those left in the write share a pass. A
 * lone one gets a buffer if what follows it is worth doing in vectors. Those of one pass need none.
 */
static bool can_stay(Context *cx, Region region, Node *index, Nodes reductions) {
    bool are_short = true;
    for (size_t i = 0; i < reductions.count; i++)
        are_short &= !runs_along_depth(cx, reductions.items[i], index) &&
                     index_proves_le(cx, range_end(reductions.items[i]->args[0]->args[0]),
                                     ir_index(cx, ROWS_PER_PASS));
    if (are_short) return true;
    for (size_t i = 0; i < reductions.count; i++)
        if (!runs_along_depth(cx, reductions.items[i], index) ||
            !share_a_loop(reductions.items[0], reductions.items[i]))
            return false;
    int64_t inside = arithmetic_cost(cx, reductions.items[0]);
    return reductions.count > 1 || arithmetic_cost(cx, region.element) - inside <= LIGHT_WORK;
}

static void pack_reductions(Packer *p, Region region, Node *index, Nodes *out) {
    Context *cx = p->cx;
    Nodes all = ir_collect(cx, region.element, OP_REDUCE);
    Nodes reductions = {0};
    NodeMap packed = {0};
    for (size_t i = 0; i < all.count; i++) {
        bool is_common = !ir_mentions(cx, all.items[i], index);
        Node *value = is_common ? ir_let(cx, out, "total", all.items[i])
                                : pack_shared_operand(cx, all.items[i], index, &packed, out);
        region.element = ir_replace(cx, region.element, all.items[i], value);
        if (!is_common) nodes_push(cx, &reductions, value);
    }
    if (reductions.count && can_stay(cx, region, index, reductions)) reductions.count = 0;
    for (size_t i = 0; i < reductions.count; i++) {
        Node *reduction = reductions.items[i];
        Node *totals =
            allocate_buffer(cx, "totals", element_of(reduction), IR_ARGS(range_end(index)), out);
        reduce_into(cx, totals, index, reduction, out);
        region.element = ir_replace(cx, region.element, reduction, ir_at(cx, totals, &index));
    }
    nodes_push(cx, out, region_write(cx, region));
}

static void pack_row_by_row(Packer *p, Region region, Nodes rows, Nodes *out) {
    Context *cx = p->cx;
    if (!rows.count) {
        pack_region(p, region, out);
        return;
    }
    Node *row = ir_index_variable(cx, rows.items[0]->text, range_end(rows.items[0]));
    Nodes body = {0};
    pack_row_by_row(p, region_narrow(cx, region, rows.items[0], row, ir_index(cx, 1)),
                    (Nodes){.items = rows.items + 1, .count = rows.count - 1}, &body);
    nodes_push(cx, out, ir_for(cx, row, body));
}

/* Writes only the forms that the sizes leave possible. */
static void pack_products(Packer *p, Region region, ProductAxes axes, Nodes *out) {
    Context *cx = p->cx;
    Node *rows = whole_rows(cx, axes);
    Node *columns = whole_length(cx, axes.column);
    Node *is_direct = is_better_direct(cx, p->machine, region, axes, rows, columns);
    Node *has_one =
        rows && !axes.is_swapped ? is_less(cx, rows, ir_index(cx, 2)) : ir_number(cx, TYPE_BOOL, 0);
    Nodes packed = {0};
    Nodes direct = {0};
    Nodes single = {0};
    if (!is_integer_constant(is_direct, 1)) write_packed(cx, p->machine, region, axes, &packed);
    if (!is_integer_constant(is_direct, 0))
        write_direct(cx, p->machine, region, axes, columns, &direct);
    if (!is_integer_constant(has_one, 0)) pack_row_by_row(p, region, axes.rows, &single);
    Nodes forms = either(cx, has_one, single, either(cx, is_direct, direct, packed));
    nodes_append(cx, out, forms.items, forms.count);
}

static void pack_region(Packer *p, Region region, Nodes *out) {
    Context *cx = p->cx;
    region = region_without_unit_indices(cx, region);
    Interleaved bytes;
    if (match_interleaved(cx, p->machine, region.element, region.indices, &bytes)) {
        ProductAxes own = {.rows = {.items = &bytes.row, .count = 1}, .column = bytes.column};
        if (!peel_outer_index(p, region, own, out)) write_interleaved(cx, region, bytes, out);
        return;
    }
    ProductAxes axes;
    bool has_product = find_product_axes(cx, region.element, region.indices, &axes);
    if (!has_product) axes.column = innermost_index(cx, region.indices);
    if (!axes.column || !ir_contains(cx, region.element, OP_REDUCE))
        nodes_push(cx, out, region_write(cx, region));
    else if (peel_outer_index(p, region, axes, out))
        return;
    else if (has_product)
        pack_products(p, region, axes, out);
    else
        pack_reductions(p, region, axes.column, out);
}

/* A loop that goes round exactly once is its body. */
static Node *without_single_trips(Context *cx, Node *loop) {
    Nodes kept = {0};
    for (size_t i = 0; i + 1 < loop->count; i++) {
        Node *index = loop->args[i]->args[0];
        if (!is_integer_constant(index_trip_count(cx, index), 1)) continue;
        nodes_append(cx, &kept, loop->args, i);
        nodes_append(cx, &kept, loop->args + i + 1, loop->count - i - 1);
        Node *smaller =
            kept.count == 1 ? kept.items[0] : ir_remake(cx, loop, kept.items, kept.count);
        smaller = ir_replace(cx, smaller, index, range_first(index));
        return smaller->op == OP_BLOCK ? smaller : without_single_trips(cx, smaller);
    }
    return loop;
}

/* Operands are packed ahead of their use, but their subscripts hold only if there is a result. */
static void pack_write(Packer *p, Node *write, Nodes *out) {
    Context *cx = p->cx;
    Region region = region_of(cx, write);
    if (!ir_contains(cx, region.element, OP_REDUCE)) {
        pack_region(p, region, out);
        return;
    }
    Nodes statements = {0};
    pack_region(p, region, &statements);
    Node *block = ir_block(cx, statements);
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *guarded =
            ir_if_less(cx, ir_index(cx, 0), range_end(region.indices.items[axis]), block);
        block = IR(cx, OP_BLOCK, guarded);
    }
    nodes_push(cx, out, block);
}

/* Packing takes a reduction out from under its branch. */
static bool has_guarded_reduction(Context *cx, Node *write) {
    Nodes branches = ir_collect(cx, write, OP_BRANCH);
    for (size_t i = 0; i < branches.count; i++)
        if (ir_contains(cx, branches.items[i], OP_REDUCE)) return true;
    return false;
}

static Node *pack_block(void *packer, Node *block) {
    Packer *p = packer;
    block = reduce_rows_together(p->cx, block);
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        p->cx->here = statement->loc;
        if (statement->op == OP_PARALLEL) statement = without_single_trips(p->cx, statement);
        if (statement->op == OP_FOR) statement = hoist_operands(p->cx, p->machine, statement, &out);
        if (statement->op == OP_WRITE && has_guarded_reduction(p->cx, statement))
            statement = unbranch_write(p->cx, statement);
        if (statement->op == OP_WRITE)
            pack_write(p, statement, &out);
        else
            nodes_push(p->cx, &out,
                       statement->op == OP_BLOCK ? pack_block(p, statement)
                                                 : map_blocks(p->cx, statement, pack_block, p));
    }
    return ir_block(p->cx, out);
}

static Node *share_in_map(Rewriter *r, Node *node) {
    if (node->op == OP_MAP) return with_shared_loops(r->cx, node);
    return node->type ? node : NULL;
}

Node *pack(Context *cx, Node *function, const void *machine) {
    function = rewrite(&(Rewriter){.cx = cx, .before = share_in_map}, function);
    return map_blocks(cx, function, pack_block, &(Packer){cx, machine});
}
