/* select.c: choose Metalium's calls for each thread. The table is in calls.c.
 *   before: (let p (wait x_in)) (let r (reserve y_out)) (set r (max (cast f32 p) (full 0.0)))
 *   after:  (do "cb_wait_front" x_in 1) (do "cb_reserve_back" y_out 1)
 *           (pack (math "relu_tile" (math "copy_tile" x_in 0)) y_out)
 * A thread also gets its runtime arguments, and its share of each parallel loop. */
#include "backends/tensix/select.h"

#include "backends/tensix/select_compute.h"

Node *add_own_buffer(Selector *selector, const char *name, Element element, int64_t tiles) {
    Context *cx = selector->cx;
    Node *buffer = IR_INTEGER(cx, OP_BUFFER, tiles, block_type(cx, element, 1));
    return ir_let(cx, selector->buffers, name, buffer);
}

Node *buffer_of(Selector *selector, Node *tile) {
    const Node *holder = map_get(&selector->blocks, block_of(tile));
    return holder ? holder->args[0] : not_supported(selector->cx, (Loc){0}, "a block of no buffer");
}

static void select_queue_call(Selector *selector, const char *name, Node *block, Nodes *out) {
    Context *cx = selector->cx;
    Node *buffer = buffer_of(selector, block);
    if (buffer) ADD_CALL(cx, out, name, buffer, ir_index(cx, tiles_in_block(block)));
}

static Nodes select_block(Selector *selector, const Node *block, bool is_compute);

/* This core's iterations are a run of the whole nest's, counted with the last index fastest. */
static void select_parallel(Selector *selector, Node *loop, Nodes body, Nodes *out) {
    Context *cx = selector->cx;
    Nodes indices = ir_indices(cx, loop);
    int64_t total = 1;
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = indices.items[i];
        if (!is_integer_constant(range_first(index), 0) || range_end(index)->op != OP_CONSTANT ||
            !is_integer_constant(range_step(index), 1) || range_end(index)->value.i < 1 ||
            range_end(index)->value.i > INT32_MAX / total || loop->args[0]->op == OP_CARRY) {
            not_supported(cx, loop->loc,
                          "a thread's parallel loop that does not count from 0 by 1");
            return;
        }
        total *= range_end(index)->value.i;
    }
    Node *start = ir_make(cx, (Head){.op = OP_SHARE_START, .integer = total}, NULL, 0);
    start = ir_let(cx, &selector->opening, "first_work", start);
    Node *end = ir_make(cx, (Head){.op = OP_SHARE_END, .integer = total}, NULL, 0);
    end = ir_let(cx, &selector->opening, "end_work", end);
    Node *work = ir_loop_variable(cx, "work", start, end, ir_index(cx, 1));

    Node *block = ir_block(cx, body);
    Nodes statements = {0};
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = indices.items[i];
        total /= range_end(index)->value.i;
        if (!ir_mentions(cx, block, index)) continue;
        Node *value = total > 1 ? IR(cx, OP_DIV, work, ir_index(cx, total)) : work;
        if (i > 0) value = IR(cx, OP_MOD, value, range_end(index));
        block = ir_replace(cx, block, index, ir_let(cx, &statements, index->text, value));
    }
    nodes_push(cx, &statements, block);
    nodes_push(cx, out, ir_for(cx, work, statements));
}

/* A mover's loop within one block starts all its copies. What must wait for them becomes a second
 * loop, after their one barrier. */
static void select_copy_loop(Selector *selector, Node *loop, Nodes *out) {
    Context *cx = selector->cx;
    Nodes waiting = selector->after_barrier;
    selector->after_barrier = (Nodes){0};
    Nodes body = select_block(selector, ir_last(loop), false);
    if (has_failed(cx)) return;
    if (body.count > 0) nodes_push(cx, out, with_statements(cx, loop, body));
    if (selector->after_barrier.count > 0)
        nodes_push(cx, &waiting, with_statements(cx, loop, selector->after_barrier));
    selector->after_barrier = waiting;
}

static void select_loop(Selector *selector, Node *loop, bool is_compute, Nodes *out) {
    Context *cx = selector->cx;
    if (!is_compute && loop->op == OP_FOR && !ir_contains(cx, loop, OP_LET)) {
        select_copy_loop(selector, loop, out);
        return;
    }
    Nodes operands = operands_of(cx, loop);
    finish_transfers(selector, out);
    Nodes body = select_block(selector, ir_last(loop), is_compute);
    finish_transfers(selector, &body);
    if (has_failed(cx)) return;
    cx->here = loop->loc;
    if (loop->op == OP_PARALLEL) {
        select_parallel(selector, loop, body, out);
        return;
    }
    operands.items[operands.count - 1] = ir_block(cx, body);
    nodes_push(cx, out, ir_list(cx, OP_FOR, operands));
}

static void select_statement(Selector *selector, Node *statement, bool is_compute, Nodes *out) {
    Context *cx = selector->cx;
    Op op = statement->op;
    if (let_of(statement, OP_RESERVE_BLOCK) || let_of(statement, OP_WAIT)) {
        map_put(cx, &selector->blocks, statement->args[0], statement->args[1]);
        const char *name = let_of(statement, OP_WAIT) ? "cb_wait_front" : "cb_reserve_back";
        select_queue_call(selector, name, statement->args[0], out);
    } else if (op == OP_PUSH || op == OP_POP) {
        finish_transfers(selector, out);
        const char *name = op == OP_PUSH ? "cb_push_back" : "cb_pop_front";
        select_queue_call(selector, name, statement->args[0], out);
    } else if (op == OP_FOR || op == OP_PARALLEL) {
        select_loop(selector, statement, is_compute, out);
    } else if (!is_compute) {
        select_move(selector, statement, out);
    } else {
        nodes_push(cx, out, statement);
    }
}

static Nodes select_block(Selector *selector, const Node *block, bool is_compute) {
    Nodes out = {0};
    for (size_t i = 0; i < block->count && !has_failed(selector->cx); i++) {
        selector->cx->here = block->args[i]->loc;
        select_statement(selector, block->args[i], is_compute, &out);
    }
    return out;
}

static bool is_buffer(Nodes buffers, const Node *variable) {
    for (size_t i = 0; i < buffers.count; i++)
        if (ir_defined(buffers.items[i]) == variable) return true;
    return false;
}

static Node *select_thread(Context *cx, Node *thread, const Release *release, Nodes *buffers,
                           bool is_grid) {
    Selector selector = {.cx = cx, .release = release, .buffers = buffers};
    bool is_compute = is_thread(thread, "compute");
    Node *calls = thread->args[0];
    if (is_compute) calls = select_compute(cx, release, buffers, calls);
    Nodes body = is_grid ? operands_of(cx, calls) : select_block(&selector, calls, is_compute);
    finish_transfers(&selector, &body);
    if (has_failed(cx)) return NULL;
    cx->here = thread->loc;
    nodes_append(cx, &selector.opening, body.items, body.count);
    nodes_append(cx, &selector.opening, selector.closing.items, selector.closing.count);
    Node *block = ir_block(cx, selector.opening);

    Nodes statements = {0};
    Nodes outside = ir_free_variables(cx, block);
    Nodes inside = {0};
    for (size_t i = 0; i < outside.count; i++) {
        Node *variable = outside.items[i];
        if (map_get(&selector.blocks, variable))
            return not_supported(cx, thread->loc, "this use of '%s'", variable->text);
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
            nodes_push(cx, &threads,
                       select_thread(cx, statement, machine->release, &statements,
                                     block->args[0]->op == OP_GRID));
        else
            not_supported(cx, statement->loc, "a statement outside the threads");
    }
    nodes_append(cx, &statements, threads.items, threads.count);
    return statements;
}

Node *tensix_select(Context *cx, Node *function, const void *machine) {
    return rewrite_launches(cx, function, machine, select_launch);
}
