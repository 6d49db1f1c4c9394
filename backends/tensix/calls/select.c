/* select.c: choose Metalium's calls for each thread. The table is in calls.c.
 *   before: (set r (max (cast f32 p) (full 0.0)))
 *   after:  (pack (math "relu_tile" (math "copy_tile" x_in 0)) y_out)
 * A thread also gets its runtime arguments. */
#include "backends/tensix/calls/select_compute.h"
#include "backends/tensix/passes.h"

static bool is_buffer(Nodes buffers, const Node *variable) {
    for (size_t i = 0; i < buffers.count; i++)
        if (ir_defined(buffers.items[i]) == variable) return true;
    return false;
}

static Node *select_thread(Context *cx, Node *thread, const Release *release, Nodes *buffers) {
    Node *block = thread->args[0];
    if (is_thread(thread, "compute")) block = select_compute(cx, release, buffers, block);
    if (has_failed(cx)) return NULL;
    cx->here = thread->loc;

    Nodes statements = {0};
    Nodes outside = ir_free_variables(cx, block);
    Nodes inside = {0};
    for (size_t i = 0; i < outside.count; i++) {
        Node *variable = outside.items[i];
        if (!is_buffer(*buffers, variable))
            variable = ir_let(cx, &statements, variable->text, IR(cx, OP_ARGUMENT, variable));
        nodes_push(cx, &inside, variable);
    }
    nodes_push(cx, &statements,
               ir_substitute(cx, block, outside.items, inside.items, inside.count));
    return with_statements(cx, thread, statements);
}

static Nodes select_launch(Context *cx, Node *launch, const TensixMachine *machine) {
    const Node *block = launch->args[0];
    Nodes statements = {0};
    Nodes threads = {0};
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        if (let_of(statement, OP_BUFFER) || let_of(statement, OP_SEMAPHORE) ||
            statement->op == OP_GRID || statement->op == OP_HINT)
            nodes_push(cx, &statements, statement);
        else if (statement->op == OP_THREAD)
            nodes_push(cx, &threads, select_thread(cx, statement, machine->release, &statements));
        else
            cannot(cx, statement->loc, "compile a statement outside the threads");
    }
    nodes_append(cx, &statements, threads.items, threads.count);
    return statements;
}

Node *tensix_select(Context *cx, Node *function, const void *machine) {
    return rewrite_launches(cx, function, machine, select_launch);
}
