#include "backends/cpu/memory/outputs.h"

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

static bool has_no_negative_size(Context *cx, const Node *tensor) {
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        if (!index_proves_le(cx, ir_index(cx, 0), size_of(tensor, axis))) return false;
    return true;
}

/* Checks keep their order among checks and calls, and a size that may be negative has one. */
static bool may_go_ahead(Context *cx, Node *statement, Nodes unknown, bool passes_effects) {
    if (statement->op != OP_LET && statement->op != OP_CHECK) return false;
    if (ir_mentions_any(cx, statement, unknown) || ir_contains(cx, statement, OP_LOAD))
        return false;
    if (statement->op == OP_CHECK) return !passes_effects;
    if (!makes_result(statement)) return !is_tensor(statement->args[0]);
    return !passes_effects || has_no_negative_size(cx, statement->args[0]);
}

Node *with_results_first(Context *cx, Node *function) {
    Node *body = ir_last(function);
    size_t first = first_change_of_output(cx, function);
    size_t end = body->count;
    while (end > first && !makes_result(body->args[end - 1])) end--;
    Nodes statements = {0};
    Nodes rest = {0};
    Nodes unknown = {0};
    bool passes_effects = false;
    nodes_append(cx, &statements, body->args, first);
    for (size_t i = first; i < end; i++) {
        Node *statement = body->args[i];
        if (may_go_ahead(cx, statement, unknown, passes_effects)) {
            nodes_push(cx, &statements, statement);
            continue;
        }
        nodes_push(cx, &rest, statement);
        passes_effects |= has_effects(cx, statement);
        Nodes defined = defined_by(cx, statement);
        nodes_append(cx, &unknown, defined.items, defined.count);
    }
    nodes_append(cx, &statements, rest.items, rest.count);
    nodes_append(cx, &statements, body->args + end, body->count - end);
    return ir_with_body(cx, function, ir_remake(cx, body, statements.items, statements.count));
}
