/* orient.c: store a product with its rows and columns as the last two axes, which are the tiles'.
 *   before: (let y (map (over t) (over h) (over d) (reduce add s (mul (at p h t s) (at v h s d)))))
 *           ... (at y i h k)
 *   after:  (let y (map (over h) (over t) (over d) ...))  ... (at y h i k)
 * Otherwise it would leave in single rows. Only a tensor that is read by subscripts is turned. */
#include "backends/tensix/launches/nests.h"
#include "compiler/ir/kernel.h"
#include "compiler/passes/describe.h"

typedef struct {
    Node *old, *turned;
    size_t row; /* the axis that moves to the last but one */
} Turn;

static Nodes with_row_moved(Context *cx, Node *const *items, size_t rank, size_t row) {
    Nodes moved = {0};
    for (size_t axis = 0; axis + 1 < rank; axis++)
        if (axis != row) nodes_push(cx, &moved, items[axis]);
    nodes_append(cx, &moved, IR_ARGS(items[row], items[rank - 1]));
    return moved;
}

static Node *read_turned(Rewriter *r, Node *at) {
    const Turn *turn = r->state;
    if (at->op != OP_AT || at->args[0] != turn->old) return at;
    Nodes subscripts = with_row_moved(r->cx, at->args + 1, at->count - 1, turn->row);
    return ir_at(r->cx, turn->turned, subscripts.items);
}

/* Changes the first statement and its readers, or none of them. */
static void orient(Context *cx, Node **statements, size_t count) {
    Node *let = statements[0];
    Node *map = let_of(let, OP_MAP);
    Axes axes;
    if (!map || !find_tile_axes(cx, map, &axes)) return;
    size_t rank = rank_of(map);
    if (axes.column + 1 != rank || axes.row + 2 >= rank) return;

    cx->here = let->loc;
    Nodes indices = with_row_moved(cx, ir_indices(cx, map).items, rank, axes.row);
    Nodes changed = {0};
    Node *turned = ir_map(cx, indices.items, rank, ir_last(map));
    Turn turn = {let->args[0], ir_let(cx, &changed, let->args[0]->text, turned), axes.row};
    Rewriter r = {
        .cx = cx, .after = read_turned, .state = &turn, .only_below = turn.old->variables};
    for (size_t i = 1; i < count; i++) {
        nodes_push(cx, &changed, rewrite(&r, statements[i]));
        bool is_whole = ir_mentions(cx, changed.items[i], turn.old);
        if (is_whole || (changed.items[i] != statements[i] && has_kernel_effects(statements[i])))
            return;
    }
    EXPLAIN(cx, let->loc, "orient", "stored %s with its product's rows and columns as whole tiles",
            describe_let(cx, let));
    for (size_t i = 0; i < count; i++) statements[i] = changed.items[i];
}

Node *tensix_orient(Context *cx, Node *function, const void *machine) {
    (void)machine;
    Nodes body = operands_of(cx, ir_last(function));
    for (size_t i = 0; i < body.count; i++) orient(cx, body.items + i, body.count - i);
    return ir_with_body(cx, function, ir_block(cx, body));
}
