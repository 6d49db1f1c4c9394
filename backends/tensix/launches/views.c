/* views.c: a slice or a transpose of block floats is read where it lies. Stored, its elements would
 * come to share other exponents, and be rounded again.
 *   before: (let t (map i j (at x j i)))  (let y (map i j (cast f32 (at t i j))))
 *   after:  (let y (map i j (cast f32 (at x j i)))) */
#include "backends/tensix/launches/nests.h"
#include "backends/tensix/statements.h"

static bool is_view(Context *cx, Node *map) {
    if (!element_is_block_float(element_of(map))) return false;
    Nodes casts = ir_collect(cx, map, OP_CAST);
    for (size_t i = 0; i < casts.count; i++)
        if (element_is_block_float(element_of(casts.items[i]))) return false;
    return true;
}

typedef struct {
    NodeMap views;
    NodeMap blocks; /* a map of one may be read after its `pop` */
} Viewer;

static Node *read_through(Rewriter *r, Node *node) {
    Viewer *viewer = r->state;
    if (let_of(node, OP_WAIT)) map_add(r->cx, &viewer->blocks, node->args[0], 1);
    if (let_of(node, OP_MAP) && is_view(r->cx, node->args[1]) &&
        !reads_any(r->cx, node->args[1], &viewer->blocks))
        map_put(r->cx, &viewer->views, node->args[0], node->args[1]);
    Node *view = node->op == OP_AT ? map_get(&viewer->views, node->args[0]) : NULL;
    return view ? ir_map_element(r->cx, view, node->args + 1) : node;
}

Node *without_block_float_views(Context *cx, Node *function) {
    Viewer viewer = {0};
    function = rewrite(&(Rewriter){.cx = cx, .after = read_through, .state = &viewer}, function);
    if (!viewer.views.count) return function;
    Nodes statements = without_unused(cx, operands_of(cx, ir_last(function)), NULL);
    return ir_with_body(cx, function, ir_block(cx, statements));
}
