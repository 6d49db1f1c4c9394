/* parts.c: cut the long reductions of a map that has too few results to share among the workers.
 *   before: (let y (map (over j 0 N) (reduce add (over i 0 M) (at x i j))))
 *   after:  (let parts (map (over p 0 COUNT) (over j 0 N) (reduce add (over i 0 LENGTH) ...)))
 *           (let y (map (over j 0 N) (reduce add (over p 0 COUNT) (at parts p j))))
 * Sums of columns then read whole rows, and not a strip of each. The sizes alone fix the parts, so
 * results do not depend on the number of threads. `split` has done this for single numbers. */
#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/products/product.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/rules.h"

/* The tiles to aim for, and the fewest terms that make one worth starting. */
enum { AMPLE_TILES = 64, FEWEST_TERMS = 16384 };
/* A part leaves one result for at least this many terms. */
enum { FEWEST_STEPS = 128 };
/* Columns enough for a tile of their own. */
enum { LONG_RUN = 512 };

static Node *at_least_one(Context *cx, Node *count) {
    return index_max(cx, count, ir_index(cx, 1));
}

/* The terms for each value of a reduction's first index, as far as the sizes tell. */
static Node *terms_per_step(Context *cx, Node *reduction, Nodes around) {
    Nodes bound = {0};
    nodes_append(cx, &bound, around.items, around.count);
    Node *terms = ir_index(cx, 1);
    for (Nodes nest = {.items = &reduction, .count = 1}; nest.count;
         nest = ir_collect(cx, ir_last(nest.items[0]), OP_REDUCE)) {
        Nodes own = ir_indices(cx, nest.items[0]);
        nodes_append(cx, &bound, own.items, own.count);
        for (size_t i = nest.items[0] == reduction; i < own.count; i++) {
            Node *end = range_end(own.items[i]);
            if (!ir_mentions_any(cx, end, bound) && !index_follows_data(cx, end))
                terms = index_mul(cx, terms, at_least_one(cx, end));
        }
    }
    return terms;
}

/* So many parts share out evenly on most machines. */
static Node *power_of_two_below(Context *cx, Node *most, Nodes *out) {
    most = ir_name(cx, out, "most_parts", most);
    Node *count = ir_index(cx, 1);
    for (int64_t power = 2; power <= AMPLE_TILES; power *= 2)
        count =
            IR(cx, OP_SELECT, is_less(cx, most, ir_index(cx, power)), count, ir_index(cx, power));
    return ir_name(cx, out, "part_count", at_least_one(cx, count));
}

/* How many values of its first index a part of the reduction takes; null to leave it whole. */
static Node *part_length(Context *cx, Node *map, Node *reduction, Nodes *out) {
    Nodes indices = ir_indices(cx, map);
    Node *column = innermost_index(cx, indices);
    Node *length = range_end(reduction->args[0]->args[0]);
    Node *results = index_element_count(cx, map);
    Nodes depths = ir_indices(cx, reduction);
    if (ranges_follow(cx, depths, (Nodes){.items = depths.items, .count = 1})) return NULL;
    if (!column || !ir_mentions(cx, reduction, column) || reduction->value.i == OP_MUL ||
        ir_mentions_any(cx, length, indices) || index_follows_data(cx, length) ||
        index_follows_data(cx, results))
        return NULL;
    bool is_along = runs_along_depth(cx, reduction, column);
    if (is_along && results->op != OP_CONSTANT) return NULL;
    Node *tiles =
        is_along ? results : index_ceil_div(cx, range_end(column), ir_index(cx, LONG_RUN));
    for (size_t i = 0; !is_along && indices.items[i] != column; i++)
        tiles = index_mul(cx, tiles, range_end(indices.items[i]));
    Node *terms = terms_per_step(cx, reduction, indices);
    Node *width = is_along ? terms : index_mul(cx, terms, at_least_one(cx, range_end(column)));
    Node *fewest = index_ceil_div(cx, ir_index(cx, FEWEST_TERMS), width);
    if (is_integer_constant(terms, 1)) fewest = index_max(cx, fewest, ir_index(cx, FEWEST_STEPS));
    Node *most = index_min(cx, index_div(cx, ir_index(cx, AMPLE_TILES), at_least_one(cx, tiles)),
                           index_div(cx, length, at_least_one(cx, fewest)));
    if (index_proves_le(cx, most, ir_index(cx, 1))) return NULL;
    Node *step = index_ceil_div(cx, length, power_of_two_below(cx, most, out));
    if (is_integer_constant(terms, 1))
        step = index_round_up(cx, step, is_along ? FEWEST_STEPS : ROWS_PER_PASS);
    return at_least_one(cx, step);
}

static Node *in_parts(Context *cx, Node *map, Node *reduction, Node *step, Nodes *out) {
    Op combine = (Op)reduction->value.i;
    Nodes depths = ir_indices(cx, reduction);
    Node *first = depths.items[0];
    Node *length = index_length(cx, first);
    step = ir_name(cx, out, "part_length", step);
    Node *part = ir_index_variable(cx, "part", index_ceil_div(cx, length, step));
    Node *start = index_mul(cx, part, step);
    Node *within =
        ir_index_variable(cx, first->text, index_min(cx, step, index_sub(cx, length, start)));
    depths.items[0] = within;
    Node *term = ir_replace(cx, ir_last(reduction), first, index_add(cx, start, within));
    Nodes indices = {0};
    nodes_push(cx, &indices, part);
    nodes_append(cx, &indices, ir_indices(cx, map).items, rank_of(map));
    Node *sums = ir_map(cx, indices.items, indices.count,
                        ir_reduce(cx, combine, depths.items, depths.count, term));
    Node *parts = ir_let(cx, out, "parts", ir_fresh_copy(cx, sums));
    EXPLAIN(cx, cx->here, RULE_SPLIT,
            "split a reduction with few results into parts, which run in parallel");
    indices.items[0] = ir_index_variable(cx, "part", range_end(part));
    return ir_reduce(cx, combine, indices.items, 1, ir_at(cx, parts, indices.items));
}

static Node *with_parts(Context *cx, Node *let, Nodes *out) {
    Node *value = let->args[1];
    Node *map = ir_written(value);
    if (map->op != OP_MAP || rank_of(map) == TL_MAX_RANK) return let;
    Nodes reductions = ir_collect(cx, ir_last(map), OP_REDUCE);
    ProductAxes axes;
    if (reductions.count != 1 || reduces_under_branch(cx, ir_last(map)) ||
        find_product_axes(cx, ir_last(map), ir_indices(cx, map), &axes))
        return let;
    Node *step = part_length(cx, map, reductions.items[0], out);
    if (!step) return let;
    Node *total = in_parts(cx, map, reductions.items[0], step, out);
    return ir_with_body(cx, let, ir_replace(cx, value, reductions.items[0], total));
}

static Node *split_block(void *context, Node *block) {
    Context *cx = context;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        if (statement->op == OP_LET)
            statement = with_parts(cx, statement, &out);
        else if (statement->op != OP_PARALLEL)
            statement = map_blocks(cx, statement, split_block, cx);
        nodes_push(cx, &out, statement);
    }
    return ir_remake(cx, block, out.items, out.count);
}

Node *reduce_in_parts(Context *cx, Node *function, const void *machine) {
    (void)machine;
    return map_blocks(cx, function, split_block, cx);
}
