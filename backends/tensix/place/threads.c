/* threads.c: each thread takes its own steps out of the schedule, inside the same loops.
 *
 * In lockstep, a band goes through its steps and, within each, its cores through theirs. Both are
 * dealt out in turn, so the first core of a band or a column has the most to do, and reads for
 * those that are still at work. The reader serves a column, and the writer a row. */
#include "backends/tensix/place/plan.h"

#include "compiler/ir/kernel.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    Plan *plan;
    ThreadKind kind;
    Node *cores[2];              /* this core, on the chip */
    Node *x, *y;                 /* and in the layout */
    Node *band, *member;         /* this core's band, and its number there */
    Node *band_step, *core_step; /* the iteration, in lockstep */
    int64_t band_steps, core_steps;
    Node *written; /* a semaphore, for a reader that has to see what the writer wrote */
} Weaver;

static Nodes thread_steps(const Weaver *w, Steps steps, Keeping keeping);

static ThreadKind filler_of(const Transfer *transfer) {
    return transfer->is_read_by_writer ? THREAD_WRITER : THREAD_READER;
}

static void add_layer(Context *cx, Node *block, size_t layer, Node *map, Nodes *out) {
    Nodes indices = {0};
    while (indices.count + rank_of(map) < rank_of(block))
        nodes_push(cx, &indices, ir_index_variable(cx, "one", ir_index(cx, 1)));
    Nodes own = ir_indices(cx, map);
    nodes_append(cx, &indices, own.items, own.count);
    Nodes corner = operands_of(cx, ir_origin(cx, NULL, indices.count));
    corner.items[0] = ir_index(cx, (int64_t)layer);
    Node *origin = ir_origin(cx, corner.items, corner.count);
    Node *write =
        IR(cx, OP_WRITE, block, origin, ir_map(cx, indices.items, indices.count, ir_last(map)));
    if (is_copy(cx, ir_last(map)))
        nodes_push(cx, out, write);
    else
        add_serially(cx, write, out);
}

static void add_fill(Context *cx, const Transfer *transfer, Node *block, Nodes *out) {
    Node *first = transfer->maps.items[0];
    if (transfer->maps.count == 1 && is_copy(cx, ir_last(first)))
        nodes_push(cx, out, IR(cx, OP_FILL, block, first));
    else
        for (size_t i = 0; i < transfer->maps.count; i++)
            add_layer(cx, block, i, transfer->maps.items[i], out);
}

/* A send or a signal, to a range of the layout's columns and one of its rows. */
static void add_exchange(const Weaver *w, Op op, Node *what, Node *const range[4], Nodes *out) {
    Context *cx = w->cx;
    if (index_proves_le(cx, range[1], range[0]) || index_proves_le(cx, range[3], range[2])) return;
    Node *const *x = w->plan->layout.is_upright ? range + 2 : range;
    Node *const *y = w->plan->layout.is_upright ? range : range + 2;
    nodes_push(cx, out, IR(cx, op, what, x[0], x[1], y[0], y[1]));
}

static Node *receive_from(const Weaver *w, Node *block, Node *x, Node *y) {
    bool swaps = w->plan->layout.is_upright;
    return IR(w->cx, OP_RECEIVE, block, swaps ? y : x, swaps ? x : y);
}

/* How many of `cores` have a step in the turn that starts at `step`. */
static Node *still_at_work(Context *cx, int64_t cores, int64_t steps, Node *step) {
    if (steps % cores == 0 || steps < cores) return ir_index(cx, steps < cores ? steps : cores);
    return index_min(cx, ir_index(cx, cores), index_sub(cx, ir_index(cx, steps), step));
}

/* The full rows, and what is left of the band. */
static void send_to_band(const Weaver *w, const Transfer *transfer, Node *block, Nodes *out) {
    Context *cx = w->cx;
    const Layout *layout = &w->plan->layout;
    int64_t size = layout->width * layout->band_height;
    Node *cores = transfer->keeping == KEPT_FOR_ITERATION
                      ? still_at_work(cx, size, w->core_steps, w->core_step)
                      : ir_index(cx, size);
    Node *zero = ir_index(cx, 0);
    Node *width = ir_index(cx, layout->width);
    if (layout->band_height == 1) {
        Node *below = index_offset(cx, w->y, 1);
        add_exchange(w, OP_SEND, block, (Node *[]){ir_index(cx, 1), cores, w->y, below}, out);
        return;
    }
    Node *last = index_add(cx, w->y, index_div(cx, cores, width));
    add_exchange(w, OP_SEND, block, (Node *[]){zero, width, w->y, last}, out);
    Node *rest = index_mod(cx, cores, width);
    add_exchange(w, OP_SEND, block, (Node *[]){zero, rest, last, index_offset(cx, last, 1)}, out);
}

static void add_shared_fill(const Weaver *w, const Transfer *transfer, Node *block, Nodes *out) {
    Context *cx = w->cx;
    const Layout *layout = &w->plan->layout;
    Node *zero = ir_index(cx, 0);
    Nodes sending = {0};
    add_fill(cx, transfer, block, &sending);
    Node *receive = NULL;
    if (transfer->sharing == SHARED_BY_BAND) {
        send_to_band(w, transfer, block, &sending);
        receive = receive_from(w, block, zero, index_scale(cx, w->band, layout->band_height));
    } else {
        Node *rows = transfer->keeping == KEPT_FOR_LAUNCH
                         ? ir_index(cx, layout->bands)
                         : still_at_work(cx, layout->bands, w->band_steps, w->band_step);
        Node *next = index_offset(cx, w->x, 1);
        add_exchange(w, OP_SEND, block, (Node *[]){w->x, next, ir_index(cx, 1), rows}, &sending);
        receive = receive_from(w, block, w->x, zero);
    }
    Node *is_first = IR(cx, OP_EQ, transfer->sharing == SHARED_BY_BAND ? w->member : w->y, zero);
    Node *taken = ir_block(cx, sending);
    nodes_push(cx, out, IR(cx, OP_IF, is_first, taken, IR(cx, OP_BLOCK, receive)));
}

static void add_moves(const Weaver *w, const Transfer *transfer, Nodes *out) {
    Context *cx = w->cx;
    if (transfer->maps.count && w->kind == filler_of(transfer)) {
        Node *block =
            ir_let(cx, out, transfer->block->text, IR(cx, OP_RESERVE_BLOCK, transfer->queue));
        if (transfer->sharing)
            add_shared_fill(w, transfer, block, out);
        else
            add_fill(cx, transfer, block, out);
        nodes_push(cx, out, IR(cx, OP_PUSH, block));
    }
    if (!transfer->write) return;
    if (w->kind == THREAD_WRITER) {
        Node *block = ir_let(cx, out, transfer->block->text, IR(cx, OP_WAIT, transfer->queue));
        nodes_push(cx, out, ir_replace(cx, transfer->write, transfer->block, block));
        nodes_push(cx, out, IR(cx, OP_POP, block));
    }
    if (!map_count(&w->plan->region->reread, transfer->write->args[0])) return;
    Node *own[] = {w->x, index_offset(cx, w->x, 1), w->y, index_offset(cx, w->y, 1)};
    if (w->kind == THREAD_WRITER)
        add_exchange(w, OP_SIGNAL, w->written, own, out);
    else
        nodes_push(cx, out, IR(cx, OP_TAKE, w->written, ir_index(cx, 1)));
}

/* A result's block is reserved before the loop that sums it, whose last turn can then fill it. */
static void add_computing(Context *cx, const Transfer *transfer, Nodes *out) {
    if (transfer->write && !transfer->value) return;
    Node *taking = IR(cx, transfer->write ? OP_RESERVE_BLOCK : OP_WAIT, transfer->queue);
    Node *loop = out->count ? out->items[out->count - 1] : NULL;
    bool follows_sum =
        transfer->write && loop && loop->op == OP_FOR && loop->args[0]->op == OP_CARRY;
    out->count -= follows_sum;
    nodes_push(cx, out, IR(cx, OP_LET, transfer->block, taking));
    if (follows_sum) nodes_push(cx, out, loop);
    if (!transfer->write) return;
    nodes_push(cx, out, IR(cx, OP_FILL, transfer->block, transfer->value));
    nodes_push(cx, out, IR(cx, OP_PUSH, transfer->block));
}

/* Pops each awaited block after its last use, but never before one that was taken later. */
static Nodes with_pops(Context *cx, Nodes statements) {
    const Node *block = ir_block(cx, statements);
    Nodes held = {0};
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        nodes_push(cx, &out, statement);
        if (takes_block(statement)) nodes_push(cx, &held, statement->args[0]);
        if (held.count && (statement->op == OP_PUSH || statement->op == OP_POP)) held.count--;
        while (held.count && !mentioned_from(cx, block, i + 1, held.items[held.count - 1]))
            nodes_push(cx, &out, IR(cx, OP_POP, held.items[--held.count]));
    }
    return out;
}

static void add_compound(const Weaver *w, const Step *step, Nodes *out) {
    Context *cx = w->cx;
    Node *statement = step->statement;
    size_t carries = ir_run_length(statement, 0, OP_CARRY);
    Nodes operands = {0};
    for (size_t i = 0; i < carries; i++)
        if (w->kind == THREAD_COMPUTE || !is_tensor(statement->args[i]->args[0]))
            nodes_push(cx, &operands, statement->args[i]);
    nodes_push(cx, &operands, statement->args[carries]);
    bool does_anything = false;
    for (size_t b = carries + 1; b < statement->count; b++) {
        Nodes body = thread_steps(w, step->blocks[b - carries - 1], KEPT_FOR_ITERATION);
        if (w->kind == THREAD_COMPUTE) body = with_pops(cx, body);
        Nodes next = {0};
        for (size_t i = 0; i < carries; i++)
            if (w->kind == THREAD_COMPUTE || !is_tensor(statement->args[i]->args[0]))
                nodes_push(cx, &next, ir_last(statement->args[b])->args[i]);
        cx->here = statement->loc;
        if (next.count) nodes_push(cx, &body, ir_list(cx, OP_YIELD, next));
        does_anything |= body.count > 0;
        nodes_push(cx, &operands, ir_block(cx, body));
    }
    if (does_anything) nodes_push(cx, out, ir_list(cx, statement->op, operands));
}

/* Both movers check what they can, as neither may go on to a wrong address. */
static bool does_statement(const Weaver *w, Node *statement) {
    if (statement->op == OP_LET) return w->kind == THREAD_COMPUTE;
    return w->kind == THREAD_READER || (w->kind == THREAD_WRITER && !reads_data(w->cx, statement));
}

static Nodes thread_steps(const Weaver *w, Steps steps, Keeping keeping) {
    Context *cx = w->cx;
    Nodes out = {0};
    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.items[i];
        const Transfer *transfer = step->transfer;
        if ((transfer ? transfer->keeping : KEPT_FOR_ITERATION) != keeping) continue;
        cx->here = transfer ? transfer->loc : step->statement->loc;
        if (transfer && w->kind == THREAD_COMPUTE)
            add_computing(cx, transfer, &out);
        else if (transfer)
            add_moves(w, transfer, &out);
        else if (step->statement->op == OP_FOR || step->statement->op == OP_IF)
            add_compound(w, step, &out);
        else if (does_statement(w, step->statement))
            nodes_push(cx, &out, step->statement);
    }
    return out;
}

/* The body for each of this core's steps, after the loads that are kept for all of them. */
static Nodes repeated(const Weaver *w, Keeping keeping, Node *step, Node *first, Nodes body) {
    Context *cx = w->cx;
    Nodes out = thread_steps(w, w->plan->schedule.steps, keeping);
    cx->here = w->plan->region->loop->loc;
    if (step == first)
        nodes_append(cx, &out, body.items, body.count);
    else if (body.count)
        nodes_push(cx, &out, ir_for(cx, step, body));
    return w->kind == THREAD_COMPUTE ? with_pops(cx, out) : out;
}

static Nodes thread_body(const Weaver *w) {
    Context *cx = w->cx;
    const Plan *plan = w->plan;
    Nodes body = thread_steps(w, plan->schedule.steps, KEPT_FOR_ITERATION);
    if (w->kind == THREAD_COMPUTE) body = with_pops(cx, body);
    cx->here = plan->region->loop->loc;
    if (plan->layout.is_lockstep) {
        Nodes indices = plan->region->indices;
        body = name_indices(cx, indices, ~plan->layout.across, w->core_step, body);
        body = repeated(w, KEPT_FOR_BAND_STEP, w->core_step, w->member, body);
        body = name_indices(cx, indices, plan->layout.across, w->band_step, body);
        return repeated(w, KEPT_FOR_LAUNCH, w->band_step, w->band, body);
    }
    Nodes out = thread_steps(w, plan->schedule.steps, KEPT_FOR_LAUNCH);
    cx->here = plan->region->loop->loc;
    if (body.count) nodes_push(cx, &out, dealt_loop(cx, plan, w->member, body));
    return w->kind == THREAD_COMPUTE ? with_pops(cx, out) : out;
}

static Node *step_from(Context *cx, const char *name, Node *first, int64_t steps, int64_t cores) {
    if (steps == cores) return first;
    return ir_loop_variable(cx, name, first, ir_index(cx, steps), ir_index(cx, cores));
}

static void lay_out(Weaver *w) {
    Context *cx = w->cx;
    const Layout *layout = &w->plan->layout;
    Node *height = ir_index(cx, layout->band_height);
    w->cores[0] = ir_index_variable(cx, "core_x", ir_index(cx, cores_along(layout, 0)));
    w->cores[1] = ir_index_variable(cx, "core_y", ir_index(cx, cores_along(layout, 1)));
    w->x = w->cores[layout->is_upright];
    w->y = w->cores[!layout->is_upright];
    w->band = index_div(cx, w->y, height);
    w->member = index_add(cx, w->x, index_scale(cx, index_mod(cx, w->y, height), layout->width));
    w->band_steps = iterations_of(cx, w->plan->region->indices, layout->across);
    w->core_steps = iterations_of(cx, w->plan->region->indices, ~layout->across);
    w->band_step = step_from(cx, "band_step", w->band, w->band_steps, layout->bands);
    w->core_step =
        step_from(cx, "core_step", w->member, w->core_steps, layout->width * layout->band_height);
}

static void declare_queues(Weaver *w, Nodes *out) {
    Context *cx = w->cx;
    for (size_t i = 0; i < w->plan->schedule.transfers.count; i++) {
        Transfer *transfer = w->plan->schedule.transfers.items[i];
        cx->here = transfer->loc;
        const char *name = arena_format(&cx->arena, "%s_%s", transfer->block->text,
                                        transfer->write ? "out" : "in");
        Node *queue = IR(cx, OP_QUEUE, transfer->block->type, ir_index(cx, transfer->depth));
        transfer->queue = ir_let(cx, out, name, queue);
    }
    if (w->plan->region->reread.count && !w->plan->is_serial)
        w->written = ir_let(cx, out, "written", ir_list(cx, OP_SEMAPHORE, (Nodes){0}));
}

Node *kernel_of(Context *cx, Plan *plan, const char *name, Nodes top, Nodes prelude) {
    Node *loop = plan->region->loop;
    Weaver w = {.cx = cx, .plan = plan};
    cx->here = loop->loc;
    lay_out(&w);
    Nodes statements = {0};
    nodes_append(cx, &statements, top.items, top.count);
    if (!plan->is_serial)
        nodes_push(cx, &statements,
                   ir_make(cx, (Head){.op = OP_HINT, .text = SPARE_PADDING}, NULL, 0));
    declare_queues(&w, &statements);
    Node *serial = plan->is_serial ? serial_work(cx, plan->region, &statements) : NULL;
    for (w.kind = 0; w.kind < THREAD_KINDS; w.kind++) {
        Nodes body = {0};
        if (w.kind == THREAD_WRITER) nodes_append(cx, &body, prelude.items, prelude.count);
        if (!plan->is_serial)
            nodes_push(cx, &body, ir_block(cx, thread_body(&w)));
        else if (w.kind == THREAD_WRITER)
            nodes_push(cx, &body, serial);
        cx->here = loop->loc;
        Node *block = ir_block(cx, body);
        if (w.kind == THREAD_COMPUTE) block = padded(cx, block);
        if (block->count)
            nodes_push(cx, &statements, IR_TEXT(cx, OP_THREAD, thread_name(w.kind), block));
    }
    Nodes operands = {0};
    nodes_append(cx, &operands, loop->args, ir_run_length(loop, 0, OP_CARRY));
    nodes_push(cx, &operands, IR(cx, OP_OVER, w.cores[0]));
    nodes_push(cx, &operands, IR(cx, OP_OVER, w.cores[1]));
    nodes_push(cx, &operands, ir_block(cx, statements));
    return ir_make(cx, (Head){.op = OP_KERNEL_CALL, .text = name}, operands.items, operands.count);
}
