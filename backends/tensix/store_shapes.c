/* store_shapes.c: the regions that stores write. */
#include "backends/tensix/passes.h"
#include "backends/tensix/stores.h"

Store copying_store(Context *cx, Node *target, Node *source) {
    Store store = {.target = target, .loc = cx->here};
    Nodes inner = {0};
    Nodes subscripts = {0};
    size_t rank = rank_of(source);
    for (size_t axis = 0; axis < rank; axis++) {
        const char *name = axis + 1 == rank ? "column" : axis + 2 == rank ? "row" : "matrix";
        Node *zero = ir_index(cx, 0);
        Node *step = ir_index(cx, axis + 2 >= rank ? TILE_SIDE : 1);
        Node *loop = ir_loop_variable(cx, name, zero, size_of(source, axis), step);
        Node *index = ir_index_variable(cx, name, ir_span_length(cx, loop));
        nodes_push(cx, &store.loops, loop);
        nodes_push(cx, &inner, index);
        nodes_push(cx, &subscripts, index_add(cx, loop, index));
    }
    store.origin = ir_origin(cx, store.loops.items, rank);
    store.map = ir_map(cx, inner.items, rank, ir_at(cx, source, subscripts.items));
    return store;
}

bool span_of_axis(Context *cx, Node *origin, Node *extent, Span *span) {
    Nodes variables = ir_free_variables(cx, origin);
    if (origin->op == OP_CONSTANT && extent->op == OP_CONSTANT) {
        *span = (Span){origin->value.i, origin->value.i + extent->value.i, true};
        return true;
    }
    if (variables.count != 1 || !is_loop_variable(variables.items[0])) return false;
    Node *loop = variables.items[0];
    Node *shift = index_sub(cx, origin, loop);
    if (shift->op != OP_CONSTANT) return false;

    int64_t first = range_first(loop)->value.i;
    int64_t end = range_end(loop)->value.i;
    int64_t step = range_step(loop)->value.i;
    bool follows_loop = extent == index_simplify(cx, ir_span_length(cx, loop)) ||
                        (is_integer_constant(extent, step) && (end - first) % step == 0) ||
                        (is_integer_constant(extent, end - first) && end - first <= step);
    *span = (Span){first + shift->value.i, end + shift->value.i,
                   step % TILE_SIDE == 0 || end - first <= step};
    return follows_loop;
}
