/* verify_kernel.c: the rules of kernel IR that no single node shows. */
#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"

typedef struct {
    Context *cx;
    const Node *kernel; /* null outside one */
    const Node *thread;
    NodeMap made_by; /* from a carried, declared or held variable to its carry or its value */
    NodeMap ends;    /* from a `wait` or a `reserve` to its thread */
    Nodes held;
    bool is_in_share;
} Walk;

static bool is_made_by(const Walk *w, const Node *variable, Op op) {
    const Node *maker = map_get(&w->made_by, variable);
    return maker && maker->op == op;
}

static bool is_mover(const Walk *w) {
    return w->thread && thread_kind(w->thread) != THREAD_COMPUTE;
}

static const char *verify_taking(Walk *w, const Node *let) {
    Node *taken = let->args[1];
    if (!w->thread || !is_made_by(w, taken->args[0], OP_QUEUE))
        return "a thread takes blocks, of its kernel's queues";
    const Node *user = map_get(&w->ends, taken);
    if (user && user != w->thread) return "a queue has one producer and one consumer";
    map_put(w->cx, &w->ends, taken, (void *)w->thread);
    for (size_t i = 0; i < w->held.count; i++)
        if (map_get(&w->made_by, w->held.items[i]) == taken)
            return "a thread holds one reserved and one awaited block of a queue at most";
    map_put(w->cx, &w->made_by, let->args[0], taken);
    nodes_push(w->cx, &w->held, let->args[0]);
    return NULL;
}

static const char *verify_let(Walk *w, const Node *let) {
    Node *value = let->args[1];
    if (takes_block(let)) return verify_taking(w, let);
    if (value->op == OP_QUEUE || value->op == OP_SEMAPHORE) {
        map_put(w->cx, &w->made_by, let->args[0], value);
        return w->kernel && !w->thread ? NULL : "queues and semaphores come before the threads";
    }
    return is_mover(w) && is_tensor(value) ? "a mover names no tensors but blocks" : NULL;
}

static const char *verify_release(Walk *w, const Node *block, size_t position, size_t outer) {
    const Node *statement = block->args[position];
    const Node *variable = statement->args[0];
    size_t i = outer;
    while (i < w->held.count && w->held.items[i] != variable) i++;
    if (i == w->held.count ||
        !is_made_by(w, variable, statement->op == OP_POP ? OP_WAIT : OP_RESERVE_BLOCK))
        return "a pop follows its wait, and a push its reserve, in one block";
    w->held.items[i] = w->held.items[--w->held.count];
    while (++position < block->count)
        if (ir_mentions(w->cx, block->args[position], variable))
            return "a block is mentioned after its pop or its push";
    return NULL;
}

static const char *verify_action(const Walk *w, const Node *statement) {
    Op op = statement->op;
    if (!w->thread) return "this stands in a kernel's thread";
    if (op != OP_FILL && !is_mover(w)) return "this stands in the reader or the writer";
    if (op == OP_PRINT) return NULL;
    const Node *subject = statement->args[0];
    if (op == OP_SIGNAL || op == OP_TAKE)
        return is_made_by(w, subject, OP_SEMAPHORE) ? NULL : "this needs a semaphore";
    if (is_made_by(w, subject, OP_RESERVE_BLOCK) ||
        (op == OP_SEND && is_made_by(w, subject, OP_WAIT)) ||
        (op == OP_WRITE && is_made_by(w, subject, OP_CARRY)))
        return NULL;
    return "only a reserved block or a carried tensor is written, and only a block is sent";
}

static const char *verify_block(Walk *w, const Node *block);

static const char *verify_kernel(Context *cx, const Node *kernel) {
    Walk w = {.cx = cx, .kernel = kernel};
    for (size_t i = 0; kernel->args[i]->op == OP_CARRY; i++)
        map_put(cx, &w.made_by, kernel->args[i]->args[0], kernel->args[i]);
    const Node *body = ir_last(kernel);
    for (size_t i = 0; i < body->count; i++) {
        const Node *part = body->args[i];
        if (part->op == OP_THREAD ? kernel_thread(kernel, thread_kind(part)) != part
                                  : i && body->args[i - 1]->op == OP_THREAD)
            return "a kernel ends in its threads, and has one of each kind at most";
    }
    return verify_block(&w, body);
}

static const char *verify_compound(Walk *w, const Node *statement) {
    const Node *thread = w->thread;
    bool is_in_share = w->is_in_share;
    if (statement->op == OP_THREAD) w->thread = statement;
    if (statement->op == OP_PARALLEL && w->kernel) {
        if (is_in_share || !w->thread) return "a parallel stands in a thread, and holds no other";
        w->is_in_share = true;
    }
    const char *problem = NULL;
    for (size_t i = 0; i < statement->count && !problem; i++) {
        const Node *part = statement->args[i];
        if (part->op == OP_CARRY && is_mover(w) && is_tensor(part->args[0]))
            return "a mover carries only scalars";
        if (part->op == OP_BLOCK) problem = verify_block(w, part);
    }
    w->thread = thread;
    w->is_in_share = is_in_share;
    return problem;
}

static const char *verify_statement(Walk *w, const Node *block, size_t position, size_t outer) {
    const Node *statement = block->args[position];
    Op op = statement->op;
    bool is_at_top = w->kernel && block == ir_last(w->kernel);
    if (op == OP_LET) return verify_let(w, statement);
    if (op == OP_PUSH || op == OP_POP) return verify_release(w, block, position, outer);
    if (op == OP_WRITE || (op >= OP_FILL && op <= OP_PRINT)) return verify_action(w, statement);
    if (w->kernel && (op == OP_KERNEL_CALL || op == OP_CALL_HOST || op == OP_RETURN))
        return "a kernel holds no kernel, no call and no return";
    if (op == OP_KERNEL_CALL) return verify_kernel(w->cx, statement);
    if (op == OP_THREAD && !is_at_top) return "a thread stands directly in a kernel";
    if ((op == OP_YIELD || op == OP_STOP) &&
        (is_at_top || (w->thread && block == ir_last(w->thread))))
        return "a kernel and its threads neither yield nor stop";
    return verify_compound(w, statement);
}

static const char *verify_block(Walk *w, const Node *block) {
    size_t outer = w->held.count;
    for (size_t i = 0; i < block->count; i++) {
        const char *problem = verify_statement(w, block, i, outer);
        if (problem) return problem;
    }
    return w->held.count == outer ? NULL : "a block is taken and never released";
}

const char *verify_kernels(Context *cx, const Node *function) {
    return verify_block(&(Walk){.cx = cx}, ir_last(function));
}
