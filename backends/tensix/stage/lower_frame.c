/* lower_frame.c: what the three threads of a launch have alike: the scalar code before them, their
 * core's place in the grid, and their share of each parallel loop.
 *   before: (parallel (over m 0 64 32) (over n 0 96 32) BODY)
 *   after:  (let first (share_start 6)) (let end (share_end 6))
 *           (for (over work first end) (block (let m (mul 32 (div work 3))) (let n ...) BODY)) */
#include "backends/tensix/stage/channels.h"
#include "backends/tensix/statements.h"

#include <string.h>

typedef struct {
    Node *kernel;
    Nodes opening;
    NodeMap shares; /* numbers of iterations, to the variable that runs over this core's */
} Frame;

Nodes kernel_prelude(Context *cx, const Node *kernel) {
    const Node *block = ir_last(kernel);
    Nodes prelude = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        if (statement->op != OP_THREAD && statement->op != OP_HINT &&
            !let_of(statement, OP_QUEUE) && !let_of(statement, OP_SEMAPHORE))
            nodes_push(cx, &prelude, statement);
    }
    return prelude;
}

Node *core_id(Context *cx, const Node *kernel) {
    Node *above = index_scale(cx, kernel_core(kernel, 1), grid_size(kernel, 0));
    return index_add(cx, above, kernel_core(kernel, 0));
}

/* The first `total % cores` cores take one iteration more. */
static Node *share_start(Context *cx, Node *total, Node *cores, Node *core) {
    Node *even = index_mul(cx, core, index_div(cx, total, cores));
    return index_add(cx, even, index_min(cx, core, index_mod(cx, total, cores)));
}

static Node *share_of(Context *cx, Frame *frame, Node *total, Nodes *out) {
    Node *ends[2];
    const Node *known = map_get(&frame->shares, total);
    bool is_fixed = total->op == OP_CONSTANT && total->value.i <= INT32_MAX;
    Node *cores = ir_index(cx, grid_size(frame->kernel, 0) * grid_size(frame->kernel, 1));
    if (!is_fixed) total = ir_name(cx, out, "all_work", total);
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "end_work" : "first_work";
        Head head = {.op = i ? OP_SHARE_END : OP_SHARE_START, .integer = total->value.i};
        Node *core = index_offset(cx, core_id(cx, frame->kernel), i);
        ends[i] = known      ? known->args[i]
                  : is_fixed ? ir_let(cx, &frame->opening, name, ir_make(cx, head, NULL, 0))
                             : ir_let(cx, out, name, share_start(cx, total, cores, core));
    }
    Node *work = ir_loop_variable(cx, "work", ends[0], ends[1], ir_index(cx, 1));
    if (is_fixed) map_put(cx, &frame->shares, total, work);
    return work;
}

static Node *lower_parallel(Rewriter *r, Node *loop) {
    Context *cx = r->cx;
    if (loop->op != OP_PARALLEL) return loop;
    Nodes indices = ir_indices(cx, loop);
    Nodes counts = {0};
    Node *total = ir_index(cx, 1);
    for (size_t i = 0; i < indices.count; i++) {
        Node *count = index_max(cx, ir_index(cx, 0), index_trip_count(cx, indices.items[i]));
        if (ir_mentions_any(cx, count, indices)) {
            cannot(cx, loop->loc,
                   "share out a loop whose ranges depend on one another: nest a `for`");
            return loop;
        }
        nodes_push(cx, &counts, count);
        total = index_mul(cx, total, count);
    }
    Nodes out = {0};
    Node *work = share_of(cx, r->state, total, &out);

    Node *body = ir_last(loop);
    Nodes statements = {0};
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = indices.items[i];
        if (!ir_mentions(cx, body, index)) continue;
        Node *inner = ir_index(cx, 1);
        for (size_t k = i + 1; k < counts.count; k++) inner = index_mul(cx, inner, counts.items[k]);
        Node *turn = is_integer_constant(inner, 1) ? work : IR(cx, OP_DIV, work, inner);
        if (i > 0) turn = index_mod(cx, turn, counts.items[i]);
        Node *value = index_add(cx, range_first(index), index_mul(cx, turn, range_step(index)));
        body = ir_replace(cx, body, index, ir_let(cx, &statements, index->text, value));
    }
    nodes_push(cx, &statements, body);
    Nodes operands = {0};
    nodes_append(cx, &operands, loop->args, ir_run_length(loop, 0, OP_CARRY));
    nodes_push(cx, &operands, IR(cx, OP_OVER, work));
    nodes_push(cx, &operands, ir_block(cx, statements));
    nodes_push(cx, &out, ir_list(cx, OP_FOR, operands));
    return ir_block(cx, out);
}

static Node *drop_check(Rewriter *r, Node *node) {
    return node->op == OP_CHECK || node->op == OP_HINT ? ir_block(r->cx, (Nodes){0}) : NULL;
}

static Node *frame_thread(Context *cx, Node *kernel, Node *thread) {
    Frame frame = {.kernel = kernel};
    Node *body = thread->args[0];
    if (thread_kind(thread) == THREAD_COMPUTE) {
        Rewriter unchecked = {.cx = cx, .before = drop_check};
        Node *prelude = rewrite(&unchecked, ir_block(cx, kernel_prelude(cx, kernel)));
        body = rewrite(&unchecked, body);
        Nodes statements = without_unused(cx, operands_of(cx, prelude), body);
        nodes_push(cx, &statements, body);
        body = ir_block(cx, statements);
    }
    body = rewrite(&(Rewriter){.cx = cx, .after = lower_parallel, .state = &frame}, body);
    cx->here = thread->loc;
    for (size_t axis = 0; axis < 2; axis++) {
        Node *core = kernel_core(kernel, axis);
        if (!ir_mentions(cx, body, core)) continue;
        Head head = {.op = axis ? OP_CORE_Y : OP_CORE_X, .integer = grid_size(kernel, axis)};
        Node *value = ir_make(cx, head, NULL, 0);
        value = grid_size(kernel, axis) > 1 ? ir_let(cx, &frame.opening, core->text, value)
                                            : ir_index(cx, 0);
        body = ir_replace(cx, body, core, value);
    }
    nodes_push(cx, &frame.opening, body);
    return with_statements(cx, thread, frame.opening);
}

Node *frame_launch(KernelLowering *lowering, Nodes threads) {
    Context *cx = lowering->cx;
    Node *kernel = lowering->kernel;
    Nodes statements = {0};
    nodes_push(
        cx, &statements,
        IR(cx, OP_GRID, range_end(kernel_core(kernel, 0)), range_end(kernel_core(kernel, 1))));
    const Node *block = ir_last(kernel);
    for (size_t i = 0; i < block->count; i++)
        if (block->args[i]->op == OP_HINT && !strcmp(block->args[i]->text, "fidelity") &&
            !lowering->needs_full_fidelity)
            nodes_push(cx, &statements, block->args[i]);
    Nodes semaphores = lowering->channels->semaphores;
    nodes_append(cx, &statements, semaphores.items, semaphores.count);
    nodes_append(cx, &statements, lowering->buffers.items, lowering->buffers.count);
    for (size_t i = 0; i < threads.count; i++)
        nodes_push(cx, &statements, frame_thread(cx, kernel, threads.items[i]));
    cx->here = kernel->loc;
    return IR_INTEGER(cx, OP_LAUNCH, grid_size(kernel, 0) * grid_size(kernel, 1),
                      ir_block(cx, statements));
}
