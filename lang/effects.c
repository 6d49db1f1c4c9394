/* effects.c: what a checked function's loops need once they hold calls of C functions.
 *   before: (parallel (carry s) (over i) (block (call "tl_string_join" ...) (yield t)))
 *   after:  (call "tl_host_mark" (carry mark))
 *           (for (carry s) (over i)
 *             (block (call "tl_host_keep" mark s) (call "tl_host_sweep" mark) ... (yield t)))
 * A string leaves an iteration only by being yielded, so all the others can go as the next starts.
 * At its end would be too early: a later pass may move the reading of a `view` past any call. */
#include "lang/host.h"

#include <string.h>

static Node *make_call(Context *cx, const char *symbol, Node *const *operands, size_t count) {
    return ir_make(cx, (Head){.op = OP_CALL_HOST, .text = symbol}, operands, count);
}

static bool leaves_something_held(Context *cx, Node *body) {
    Nodes calls = ir_collect(cx, body, OP_CALL_HOST);
    for (size_t i = 0; i < calls.count; i++) {
        const Node *returned = call_returned(calls.items[i]);
        if (returned && (element_of(returned) == TYPE_STRING ||
                         !strcmp(calls.items[i]->text, "tl_pending_new")))
            return true;
    }
    return false;
}

static Node *with_sweep(Context *cx, Node *loop) {
    Node *body = ir_last(loop);
    if (!leaves_something_held(cx, body)) return loop;
    Node *mark = ir_data_variable(cx, "mark", type_scalar(cx, TYPE_I64));
    Node *start = make_call(cx, "tl_host_mark", IR_ARGS(IR(cx, OP_CARRY, mark, ir_index(cx, 0))));
    Nodes statements = {0};
    for (size_t i = 0; i < ir_run_length(loop, 0, OP_CARRY); i++) {
        Node *carried = loop->args[i]->args[0];
        if (element_of(carried) == TYPE_STRING)
            nodes_push(cx, &statements, make_call(cx, "tl_host_keep", IR_ARGS(mark, carried)));
    }
    nodes_push(cx, &statements, make_call(cx, "tl_host_sweep", &mark, 1));
    nodes_append(cx, &statements, body->args, body->count);
    return IR(cx, OP_BLOCK, start, ir_with_body(cx, loop, ir_block(cx, statements)));
}

/* A nest of `for`s over the indices from `level` on, of which the outermost has these carries. */
static Node *in_sequence(Context *cx, const Node *parallel, size_t level, Nodes carries,
                         Node *body) {
    if (parallel->args[level + 1]->op == OP_OVER) {
        Nodes outer = {0};
        Nodes inner = {0};
        Nodes inner_carries = {0};
        for (size_t i = 0; i < carries.count; i++) {
            Node *variable = carries.items[i]->args[0];
            nodes_push(cx, &outer, variable);
            nodes_push(cx, &inner, ir_data_variable(cx, variable->text, variable->type));
            nodes_push(cx, &inner_carries, IR(cx, OP_CARRY, inner.items[i], variable));
        }
        body = ir_substitute(cx, body, outer.items, inner.items, outer.count);
        Nodes statements = {0};
        nodes_push(cx, &statements, in_sequence(cx, parallel, level + 1, inner_carries, body));
        if (inner.count) nodes_push(cx, &statements, ir_list(cx, OP_YIELD, inner));
        body = ir_block(cx, statements);
    }
    nodes_append(cx, &carries, IR_ARGS(parallel->args[level], body));
    return with_sweep(cx, ir_list(cx, OP_FOR, carries));
}

static Node *finish_loop(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    if ((node->op != OP_FOR && node->op != OP_PARALLEL) || !ir_contains(cx, node, OP_CALL_HOST))
        return node;
    cx->here = node->loc;
    if (node->op == OP_FOR) return with_sweep(cx, node);
    EXPLAIN(cx, node->loc, "sequential",
            "ran this parallel loop in order, because it prints, makes strings or calls an extern");
    Nodes carries = {0};
    nodes_append(cx, &carries, node->args, ir_run_length(node, 0, OP_CARRY));
    return in_sequence(cx, node, carries.count, carries, ir_last(node));
}

Node *finish_effects(Context *cx, Node *function) {
    if (!ir_contains(cx, function, OP_CALL_HOST)) return function;
    return rewrite(&(Rewriter){.cx = cx, .after = finish_loop}, function);
}
