/* nest.c: take the sums of short blocks inside the sum that reads them, so that they need no memory
 * and can stay in a vector's lanes.
 *   before: (let t (map (over n) (over b) (reduce add (over j 0 32) X)))
 *           (let y (map (over n) (reduce add (over b) (mul S (at t n b)))))
 *   after:  (let y (map (over n) (reduce add (over b) (mul S (reduce add (over j 0 32) X))))) */
#include "backends/cpu/accesses.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/region.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

static bool sums_blocks(Context *cx, const Node *let) {
    if (let->op != OP_LET || let->args[1]->op != OP_MAP) return false;
    Node *map = let->args[1];
    Nodes sums = ir_collect(cx, map, OP_REDUCE);
    Nodes indices = ir_indices(cx, map);
    for (size_t i = 0; i < sums.count; i++) {
        Node *sum = sums.items[i];
        if (sum->value.i != OP_ADD || sum->count != 2 || ir_contains(cx, ir_last(sum), OP_REDUCE) ||
            range_end(sum->args[0]->args[0])->op != OP_CONSTANT ||
            !runs_along_depth(cx, sum, innermost_index(cx, indices)))
            return false;
    }
    return sums.count > 0;
}

static bool is_subscript(const Node *at, const Node *index) {
    for (size_t axis = 1; axis < at->count; axis++)
        if (at->args[axis] == index) return true;
    return false;
}

/* Whether every operand of the sums moves on with the index. Else they are a matrix product, which
 * is better off reusing its operands. */
static bool are_blocks_along(Context *cx, Node *sums, const Node *index) {
    Nodes found = ir_collect(cx, sums, OP_REDUCE);
    for (size_t i = 0; i < found.count; i++) {
        Nodes reads = accesses_of(cx, found.items[i], NULL);
        for (size_t j = 0; j < reads.count; j++)
            if (!ir_mentions(cx, reads.items[j], index)) return false;
    }
    return true;
}

/* Whether the map has a sum over blocks, with a term of its own for each element of `at`. */
static bool sums_each_once(Context *cx, Node *map, Node *at, Node *blocks) {
    Nodes sums = ir_collect(cx, map, OP_REDUCE);
    size_t readers = 0;
    for (size_t i = 0; i < sums.count; i++) {
        Node *sum = sums.items[i];
        if (!ir_mentions(cx, sum, at->args[0])) continue;
        Nodes indices = ir_indices(cx, sum);
        if (sum->value.i != OP_ADD || !are_blocks_along(cx, blocks, indices.items[0])) return false;
        Nodes outer = ir_indices(cx, map);
        nodes_append(cx, &indices, outer.items, outer.count);
        for (size_t j = 0; j < indices.count; j++)
            if (!is_single_trip(cx, indices.items[j]) && !is_subscript(at, indices.items[j]))
                return false;
        readers++;
    }
    return readers == 1;
}

/* The reader with the sums in it, or null. */
static Node *with_sums_inside(Context *cx, const Node *let, Node *reader) {
    if (reader->op != OP_LET) return NULL;
    Node *value = reader->args[1];
    Node *map = ir_written(value);
    Nodes reads = accesses_of(cx, map, let->args[0]);
    if (map->op != OP_MAP || reads.count != 1 || ir_contains(cx, map, OP_BRANCH)) return NULL;
    Node *sums = ir_map_element(cx, let->args[1], reads.items[0]->args + 1);
    if (!sums_each_once(cx, map, reads.items[0], sums)) return NULL;
    value = ir_replace(cx, value, reads.items[0], sums);
    return ir_mentions(cx, value, let->args[0]) ? NULL : IR(cx, OP_LET, reader->args[0], value);
}

static Node *nest_in_block(void *context, Node *block) {
    Context *cx = context;
    Nodes later = {0};
    nodes_append(cx, &later, block->args, block->count);
    Nodes out = {0};
    for (size_t i = 0; i < later.count; i++) {
        Node *statement = later.items[i];
        Node *nested = NULL;
        size_t reader = i + 1;
        if (reader < later.count && sums_blocks(cx, statement)) {
            const Node *sums = statement->args[0];
            while (reader + 1 < later.count && !ir_mentions(cx, later.items[reader], sums) &&
                   !overwrites_input(cx, later.items[reader], statement))
                reader++;
            cx->here = later.items[reader]->loc;
            if (!mentioned_from(cx, block, reader + 1, sums))
                nested = with_sums_inside(cx, statement, later.items[reader]);
        }
        if (nested) {
            EXPLAIN(cx, statement->loc, "nest",
                    "took each block's sum inside the sum that reads it");
            later.items[reader] = nested;
        } else {
            nodes_push(cx, &out, map_blocks(cx, statement, nest_in_block, cx));
        }
    }
    return ir_remake(cx, block, out.items, out.count);
}

Node *nest_sums(Context *cx, Node *function, const void *machine) {
    (void)machine;
    return map_blocks(cx, function, nest_in_block, cx);
}
