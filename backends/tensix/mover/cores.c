/* cores.c: blocks and signals between cores. channels.c has chosen the handshakes. */
#include "backends/tensix/mover/mover.h"
#include "backends/tensix/stage/channels.h"
#include "backends/tensix/statements.h"

enum { NOTE_BYTES = 32 }; /* for each receiver, as in tlc_cores.hpp */

static Node *grid_of(Mover *m) {
    Context *cx = m->cx;
    Head head = {.op = OP_COORDINATES, .integer = grid_size(m->lowering->kernel, 0)};
    if (!m->grid) m->grid = ir_let(cx, &m->opening, "grid", ir_make(cx, head, NULL, 0));
    return m->grid;
}

static Node *on_core(Mover *m, Node *x, Node *y, Node *address) {
    return INVOKE(m->cx, "tlc::on_core", grid_of(m), x, y, address);
}

static Node *word(Mover *m, Node *semaphore) { return INVOKE(m->cx, "tlc::word", semaphore); }

static void increment(Mover *m, Node *address, Node *amount, Nodes *out) {
    ADD_CALL(m->cx, out, "noc_semaphore_inc", address, amount);
    m->has_atomics = true;
}

static Node *block_bytes(Context *cx, const Node *block) {
    return ir_index(cx, tiles_of_shape(block) * tile_bytes(element_of(block)));
}

static Node *queue_of(const Mover *m, const Node *block) {
    return ((const Node *)map_get(&m->taken, block))->args[0];
}

static Node *arrived_of(const Mover *m) { return m->lowering->channels->arrived[m->kind]; }

static Node *semaphore_with_id(const Mover *m, size_t id) {
    return m->lowering->channels->semaphores.items[id]->args[0];
}

static void steady_receive(Mover *m, const Channel *channel, const Node *receive, Nodes *out) {
    Context *cx = m->cx;
    Node *one = ir_index(cx, 1);
    Node *arrived = word(m, arrived_of(m));
    ADD_CALL(cx, out, "noc_semaphore_set", arrived, ir_index(cx, 0));
    Node *ready = semaphore_with_id(m, channel->first_ready);
    if (channel->sends > 1) {
        const char *name = arena_format(&cx->arena, "%s_id", ready->text);
        Node *id = ir_let(cx, &m->opening, name, ir_list(cx, OP_PER_CORE, channel->ready_ids));
        ready = INVOKE(cx, "get_semaphore", id);
    }
    increment(m, on_core(m, receive->args[1], receive->args[2], ready), one, out);
    ADD_CALL(cx, out, "noc_semaphore_wait", arrived, one);
}

/* The flag takes the data's route, so it arrives after it. */
static void multicast(Mover *m, const Node *send, Node *count, Nodes *out) {
    Context *cx = m->cx;
    Node *const *to = send->args + 1;
    Node *address = block_address(m, send->args[0]);
    Node *blocks = INVOKE(cx, "tlc::on_cores", grid_of(m), to[0], to[1], to[2], to[3], address);
    ADD_CALL(cx, out, "noc_async_write_multicast", address, blocks, block_bytes(cx, send->args[0]),
             count);
    if (m->machine->chip->flags_overtake) add_call(cx, out, "noc_async_writes_flushed", NULL, 0);
    Node *arrived = word(m, arrived_of(m));
    ADD_CALL(cx, out, "noc_semaphore_set", arrived, ir_index(cx, 1));
    Node *flags =
        INVOKE(cx, "tlc::on_cores", grid_of(m), to[0], to[1], to[2], to[3], arrived_of(m));
    ADD_CALL(cx, out, "noc_semaphore_set_multicast", arrived_of(m), flags, count);
}

static void steady_send(Mover *m, const Channel *channel, const Node *send, Nodes *out) {
    Context *cx = m->cx;
    Node *const *to = send->args + 1;
    Node *width = index_sub(cx, to[1], to[0]);
    Node *count = index_mul(cx, width, index_sub(cx, to[3], to[2]));
    size_t turn = (size_t)map_count(&m->lowering->channels->turns, send);
    if (turn >= channel->sends) return;
    if (channel->holds_sender[turn]) count = index_offset(cx, count, -1);
    Node *ready = word(m, semaphore_with_id(m, channel->first_ready + turn));
    Nodes steps = {0};
    ADD_CALL(cx, &steps, "noc_semaphore_wait", ready, count);
    ADD_CALL(cx, &steps, "noc_semaphore_set", ready, ir_index(cx, 0));
    if (channel->is_unicast[turn]) {
        Node *address = block_address(m, send->args[0]);
        Node *target = on_core(m, to[0], to[2], address);
        ADD_CALL(cx, &steps, "noc_async_write", address, target, block_bytes(cx, send->args[0]));
        if (m->machine->chip->flags_overtake)
            add_call(cx, &steps, "noc_async_writes_flushed", NULL, 0);
        Node *flag = on_core(m, to[0], to[2], arrived_of(m));
        increment(m, flag, ir_index(cx, 1), &steps);
    } else {
        multicast(m, send, count, &steps);
    }
    add_call(cx, &steps, "noc_async_writes_flushed", NULL, 0);
    m->has_sent = true;
    Node *has_columns = is_less(cx, to[0], to[1]);
    Node *has_cores = IR(cx, OP_AND, has_columns, is_less(cx, to[2], to[3]));
    add_if(cx, out, channel->may_be_empty[turn] ? has_cores : ir_number(cx, TYPE_BOOL, true), steps,
           (Nodes){0});
}

static void any_receive(Mover *m, const Node *receive, Nodes *out) {
    Context *cx = m->cx;
    const Channels *channels = m->lowering->channels;
    int inbox = channels->inbox[m->kind];
    Node *grid = grid_of(m);
    Node *self = core_id(cx, m->lowering->kernel);
    Node *address = block_address(m, receive->args[0]);
    Node *post = INVOKE(cx, "tlc::post", grid, ir_index(cx, inbox), self, receive->args[1],
                        receive->args[2], address);
    Node *arrival = ir_let(cx, out, "arrival", post);
    ADD_CALL(cx, out, "noc_semaphore_wait", word(m, semaphore_with_id(m, (size_t)inbox)), arrival);
    m->has_atomics = true;
}

static void any_send(Mover *m, const Node *send, Nodes *out) {
    Context *cx = m->cx;
    Node *kernel = m->lowering->kernel;
    const Channels *channels = m->lowering->channels;
    Node *block = send->args[0];
    const Node *receiver = kernel_receiver(cx, kernel, queue_of(m, block));
    Nodes inboxes = {0};
    for (ThreadKind kind = 0; kind < THREAD_KINDS; kind++)
        if (map_count(&channels->accepted[kind], block->type) &&
            (!receiver || thread_kind(receiver) == kind))
            nodes_push(cx, &inboxes, ir_index(cx, channels->inbox[kind]));
    /* With nothing to meet, the ranges are empty or the kernel was refused for its deadlock. */
    if (inboxes.count == 0) return;
    if (!m->notes)
        m->notes = scratch_room(m, NOTE_BYTES * grid_size(kernel, 0) * grid_size(kernel, 1));
    Node *grid = grid_of(m);
    Node *self = core_id(cx, kernel);
    Node *address = block_address(m, block);
    bool skips_self = receiver && thread_kind(receiver) == m->kind;
    ADD_CALL(cx, out, "tlc::send", grid, inboxes.items[0], inboxes.items[inboxes.count - 1], self,
             send->args[1], send->args[2], send->args[3], send->args[4], address,
             block_bytes(cx, block), m->notes, ir_number(cx, TYPE_BOOL, skips_self));
    m->has_atomics = true;
}

static void lower_signal(Mover *m, const Node *signal, Nodes *out) {
    Context *cx = m->cx;
    Node *y = counter(cx, "y", signal->args[3], signal->args[4]);
    Node *x = counter(cx, "x", signal->args[1], signal->args[2]);
    Node *address = on_core(m, index_simplify(cx, x), index_simplify(cx, y), signal->args[0]);
    Nodes inner = {0};
    increment(m, address, ir_index(cx, 1), &inner);
    Nodes outer = {0};
    add_for(cx, &outer, x, inner);
    add_for(cx, out, y, outer);
}

/* Signals may be arriving, so only the NoC can subtract safely. */
static void lower_take(Mover *m, const Node *take, Nodes *out) {
    Context *cx = m->cx;
    Node *amount = ir_name(cx, out, "amount", take->args[1]);
    ADD_CALL(cx, out, "noc_semaphore_wait_min", word(m, take->args[0]), amount);
    Node *address = INVOKE(cx, "get_noc_addr", take->args[0]);
    ADD_CALL(cx, out, "noc_semaphore_inc", address, IR(cx, OP_NEG, amount));
    add_call(cx, out, "noc_async_atomic_barrier", NULL, 0);
}

void lower_exchange(Mover *m, Node *statement, Nodes *out) {
    if (statement->op == OP_SIGNAL || statement->op == OP_TAKE) {
        (statement->op == OP_SIGNAL ? lower_signal : lower_take)(m, statement, out);
        return;
    }
    const Channel *channel =
        map_get(&m->lowering->channels->steady, queue_of(m, statement->args[0]));
    if (channel)
        (statement->op == OP_SEND ? steady_send : steady_receive)(m, channel, statement, out);
    else
        (statement->op == OP_SEND ? any_send : any_receive)(m, statement, out);
}
