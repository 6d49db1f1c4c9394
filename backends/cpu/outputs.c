#include "backends/cpu/outputs.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

static bool makes_result(const Node *statement) {
    return statement->op == OP_LET && statement->args[1]->op == OP_RESULT;
}

static bool changes_any(Context *cx, Node *statement, Nodes buffers) {
    static const Op changes[] = {OP_STORE, OP_BYPASS};
    for (size_t kind = 0; kind < COUNT_OF(changes); kind++) {
        Nodes stores = ir_collect(cx, statement, changes[kind]);
        for (size_t i = 0; i < stores.count; i++)
            if (ir_mentions_any(cx, stores.items[i]->args[0], buffers)) return true;
    }
    return false;
}

size_t first_change_of_output(Context *cx, const Node *function) {
    const Node *body = ir_last(function);
    Nodes outputs = {0};
    for (size_t i = 0; i < function->count; i++)
        if (function->args[i]->op == OP_REF) nodes_push(cx, &outputs, function->args[i]->args[0]);
    for (size_t i = 0; i < body->count; i++) {
        if (makes_result(body->args[i])) nodes_push(cx, &outputs, body->args[i]->args[0]);
        if (outputs.count && changes_any(cx, body->args[i], outputs)) return i;
    }
    return body->count;
}

/* A size that may be negative has a check of its own to wait for. */
static bool has_known_sizes(Context *cx, const Node *result, Nodes unknown) {
    for (size_t axis = 0; axis < rank_of(result); axis++) {
        Node *size = size_of(result, axis);
        if (ir_mentions_any(cx, size, unknown) || ir_contains(cx, size, OP_LOAD) ||
            !index_proves_le(cx, ir_index(cx, 0), size))
            return false;
    }
    return true;
}

Node *with_results_first(Context *cx, Node *function) {
    Node *body = ir_last(function);
    size_t first = first_change_of_output(cx, function);
    Nodes statements = {0};
    Nodes rest = {0};
    Nodes unknown = {0};
    nodes_append(cx, &statements, body->args, first);
    for (size_t i = first; i < body->count; i++) {
        Node *statement = body->args[i];
        bool is_early = makes_result(statement) && has_known_sizes(cx, statement->args[0], unknown);
        nodes_push(cx, is_early ? &statements : &rest, statement);
        Nodes defined = defined_by(cx, statement);
        nodes_append(cx, &unknown, defined.items, defined.count);
    }
    nodes_append(cx, &statements, rest.items, rest.count);
    return ir_with_body(cx, function, ir_remake(cx, body, statements.items, statements.count));
}
