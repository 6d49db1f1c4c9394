/* pack.c: give each reduction in a write loops and buffers of its own, shaped for the caches.
 *   before: (write y O (map (over i) (over j) (exp (reduce add (over k) (mul A B)))))
 *   after:  the loops of product.c, with (write y O (map (over i) (over j) (exp (at sums i j))))
 * Any other reduction, a matrix-vector product included, is done a row of results at a time. A
 * product whose number of rows is known only at run time gets both forms. */
#include "backends/cpu/operands.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/product.h"
#include "backends/cpu/together.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* Rows of a matrix that one pass over a vector of totals adds in: few enough for the hardware to
 * prefetch them all. */
enum { ROWS_PER_PASS = 8 };

typedef struct {
    Context *cx;
    const CpuMachine *machine;
} Packer;

static void pack_region(Packer *p, Region region, Nodes *out);

/* Puts the first index but `a` and `b` that takes several values in a loop round the region. */
static bool peel_outer_index(Packer *p, Region region, const Node *a, const Node *b, Nodes *out) {
    Context *cx = p->cx;
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *index = region.indices.items[axis];
        if (index == a || index == b || is_integer_constant(range_end(index), 1)) continue;
        Node *outer = ir_index_variable(cx, index->text, range_end(index));
        Nodes body = {0};
        pack_region(p, region_narrow(cx, region, index, outer, ir_index(cx, 1)), &body);
        nodes_push(cx, out, ir_for(cx, outer, body));
        return true;
    }
    return false;
}

static Node *write_vector(Context *cx, Node *buffer, Node *index, Node *element) {
    return region_write(cx, region_new(cx, buffer, NULL, &index, element));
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
    if (index_follows_data(cx, range_end(k))) return reduction;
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

/* totals[j] = reduction. Where memory runs along j, whole rows of it are streamed into the totals.
 */
static void reduce_into(Context *cx, Node *totals, Node *index, Node *reduction, Nodes *out) {
    Node *k = reduction->args[0]->args[0];
    if (reduction->count > 2 || runs_along_depth(cx, reduction, index) ||
        ir_mentions(cx, range_end(k), index)) {
        nodes_push(cx, out, write_vector(cx, totals, index, reduction));
        return;
    }
    Op combine = (Op)reduction->value.i;
    Node *identity =
        ir_constant(cx, element_of(totals), scalar_identity(combine, element_of(totals)));
    nodes_push(cx, out, write_vector(cx, totals, index, identity));
    Node *zero = ir_index(cx, 0);
    Node *pass = ir_loop_variable(cx, "block", zero, range_end(k), ir_index(cx, ROWS_PER_PASS));
    Node *within = ir_index_variable(cx, k->text, ir_span_length(cx, pass));
    Node *part = ir_reduce(cx, combine, &within, 1,
                           ir_replace(cx, ir_last(reduction), k, index_add(cx, pass, within)));
    Nodes body = {0};
    nodes_push(cx, &body,
               write_vector(cx, totals, index, IR(cx, combine, ir_at(cx, totals, &index), part)));
    nodes_push(cx, out, ir_for(cx, pass, body));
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

static bool follows_tiles(Context *cx, Node *index) {
    Nodes variables = ir_free_variables(cx, index);
    for (size_t i = 0; i < variables.count; i++) {
        Node *variable = variables.items[i];
        if (is_loop_variable(variable) ? !is_integer_constant(range_step(variable), 1)
                                       : variable->count && follows_tiles(cx, variable->args[0]))
            return true;
    }
    return false;
}

/* The size of the axis that `index` covers a tile of, or null if that is lost. Choosing a form by
 * that, and not by the tile, keeps results the same however the axis is cut. */
static Node *whole_length(Context *cx, Node *index) {
    Nodes variables = ir_free_variables(cx, range_end(index));
    for (size_t i = 0; i < variables.count; i++) {
        Node *start = variables.items[i];
        if (is_loop_variable(start) && ir_span_length(cx, start) == range_end(index))
            return index_sub(cx, range_end(start), range_first(start));
    }
    return follows_tiles(cx, range_end(index)) ? NULL : range_end(index);
}

static void pack_for_any_rows(Packer *p, Region region, Node *row, Node *column, Nodes *out) {
    Context *cx = p->cx;
    Node *rows = whole_length(cx, row);
    Node *has_many = rows ? is_less(cx, ir_index(cx, FEW_ROWS), rows) : ir_number(cx, TYPE_BOOL, 1);
    Nodes many = {0};
    Nodes few = {0};
    if (!is_integer_constant(has_many, 0))
        pack_products(cx, p->machine, region, row, column, &many);
    if (!is_integer_constant(has_many, 1)) peel_outer_index(p, region, NULL, column, &few);
    Node *sides[2] = {ir_block(cx, few)};
    sides[1] = ir_block(cx, many);
    nodes_push(cx, out,
               has_many->op == OP_CONSTANT ? sides[has_many->value.i != 0]
                                           : IR(cx, OP_IF, has_many, sides[1], sides[0]));
}

static void pack_region(Packer *p, Region region, Nodes *out) {
    Context *cx = p->cx;
    region = region_without_unit_indices(cx, region);
    Nodes reductions = ir_collect(cx, region.element, OP_REDUCE);
    Contraction product = {0};
    Node *row = NULL;
    Node *column = innermost_index(cx, region.indices);
    for (size_t i = 0; !row && i < reductions.count; i++) {
        if (!match_matrix_product(cx, reductions.items[i], region.indices, &product)) continue;
        row = product.row;
        column = product.column;
    }
    if (!reductions.count || !column)
        nodes_push(cx, out, region_write(cx, region));
    else if (peel_outer_index(p, region, row, column, out))
        return;
    else if (row)
        pack_for_any_rows(p, region, row, column, out);
    else
        pack_reductions(p, region, column, out);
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
