/* split.c: share a long reduction out among cores that its few results would leave idle.
 *   before: (let y (map (over i 0 2) (reduce add (over k 0 65536) (at x i k))))
 *   after:  (let parts (map (over part 0 64) (over i 0 2) (reduce add (over k 0 1024) ...)))
 *           (let y (map (over i 0 2) (reduce add (over part 0 64) (at parts part i))))
 * That takes another launch, so it is done only where the two are quicker. */
#include "backends/tensix/launches/nests.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/describe.h"
#include "compiler/passes/rules.h"

enum { SHORTEST_PART = 8 * TILE_SIDE }; /* terms */

/* The reduction as one over parts, whose `let` is appended; or itself. */
static Node *in_parts(Context *cx, Node *reduction, Nodes around, int64_t most, Nodes *out) {
    Nodes indices = ir_indices(cx, reduction);
    Node *first = indices.items[0];
    Op combine = (Op)reduction->value.i;
    int64_t terms = 1;
    for (size_t i = 0; i < indices.count; i++) {
        const Node *end = range_end(indices.items[i]);
        if (end->op != OP_CONSTANT || end->value.i <= 0 || end->value.i > UNBOUNDED)
            return reduction;
        terms = terms * end->value.i < UNBOUNDED ? terms * end->value.i : UNBOUNDED;
    }
    if (most > terms / SHORTEST_PART) most = terms / SHORTEST_PART;
    /* A product of floats may not be reordered. */
    if (most < 2 || combine == OP_MUL || around.count == TL_MAX_RANK) return reduction;
    Node *length = index_ceil_div(cx, range_end(first), ir_index(cx, most));
    if (indices.count <= 2) length = index_round_up(cx, length, TILE_SIDE);
    Node *count = index_ceil_div(cx, range_end(first), length);
    if (count->value.i < 2) return reduction;

    Nodes axes = {0};
    nodes_push(cx, &axes, ir_index_variable(cx, "part", count));
    nodes_append(cx, &axes, around.items, around.count);
    Node *start = index_mul(cx, axes.items[0], length);
    indices.items[0] = ir_index_variable(
        cx, first->text, index_min(cx, length, index_sub(cx, range_end(first), start)));
    Node *term = ir_replace(cx, ir_last(reduction), first, index_add(cx, start, indices.items[0]));
    Node *sum = ir_reduce(cx, combine, indices.items, indices.count, term);
    Node *parts = ir_let(cx, out, "parts", ir_map(cx, axes.items, axes.count, sum));
    return ir_reduce(cx, combine, axes.items, 1, ir_at(cx, parts, axes.items));
}

static void add_split(Context *cx, const TensixMachine *machine, Node *let, Nodes *out) {
    Node *value = let->args[1];
    Node *map = ir_written(value);
    Nodes indices = ir_indices(cx, map);
    int64_t tiles = tiles_over(cx, indices);
    int64_t most = tiles ? (int64_t)machine->width * machine->height / tiles : 0;
    Nodes reductions =
        reduces_under_branch(cx, ir_last(map)) ? (Nodes){0} : ir_collect(cx, map, OP_REDUCE);
    Nodes split = {0};
    for (size_t i = 0; i < reductions.count; i++) {
        Node *reduction = reductions.items[i];
        Node *total = in_parts(cx, reduction, used_among(cx, reduction, indices), most, &split);
        value = ir_replace(cx, value, reduction, total);
    }
    nodes_push(cx, &split, ir_with_body(cx, let, value));
    if (split.count == 1 ||
        launch_cycles(cx, machine, split) >= launch_cycles(cx, machine, (Nodes){&let, 1, 0})) {
        nodes_push(cx, out, let);
        return;
    }
    EXPLAIN(
        cx, let->loc, RULE_SPLIT,
        "split the reduction of %s among cores that would be idle; another launch joins the parts",
        describe_let(cx, let));
    nodes_append(cx, out, split.items, split.count);
}

Node *tensix_split(Context *cx, Node *function, const void *machine) {
    machine = machine_for(cx, function, machine);
    const Node *body = ir_last(function);
    Nodes out = {0};
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        cx->here = statement->loc;
        if (!let_of(statement, OP_MAP) && !let_of(statement, OP_UPDATE)) {
            nodes_push(cx, &out, statement);
            continue;
        }
        Nodes lets = {0};
        add_split(cx, machine, statement, &lets);
        for (size_t k = 0; k < lets.count; k++) add_pieces(cx, machine, lets.items[k], &out);
    }
    return ir_with_body(cx, function, ir_block(cx, out));
}
