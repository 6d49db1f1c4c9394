/* order.c: on the chip, one thread awaits compute's blocks and another pushes its results, and only
 * a tile on its way between them holds the second back. So a result that is made of no input, such
 * as a constant, could reach the writer before the reader has read what it overwrites. This finds
 * the inputs of which a tile must be copied for the sake of that order alone. */
#include "backends/tensix/compute/compute.h"
#include "backends/tensix/statements.h"

/* Inputs, a bit for each of their waits. Where there are too many, some share one. */
typedef uint64_t Inputs;

/* The waits that the packer may yet run ahead of. */
typedef struct {
    Inputs unread;   /* nothing has been unpacked since */
    Inputs unpacked; /* something has, but nothing has been packed after that */
} Lag;

typedef struct {
    Compute *c;
    Nodes waits, reserves; /* of queues */
    Inputs overtaken;
} Order;

static Inputs bit_at(size_t position) { return (Inputs)1 << position % 64; }

/* Those of the holders whose queue this block is of. */
static Inputs holders_of(const Compute *c, Nodes holders, const Node *block) {
    const Node *holder = map_get(&c->blocks, block);
    Inputs found = 0;
    for (size_t i = 0; holder && i < holders.count; i++)
        if (holders.items[i]->op == holder->op &&
            map_get(&c->kernel->queues, holders.items[i]->args[0]) == holder->args[0])
            found |= bit_at(i);
    return found;
}

static bool unpacks(const Compute *c, Node *statement) {
    Nodes used = ir_free_variables(c->cx, statement);
    for (size_t i = 0; i < used.count; i++) {
        const Node *holder = map_get(&c->blocks, used.items[i]);
        if (holder && holder->op == OP_WAIT) return true;
    }
    return false;
}

static Lag either(Lag a, Lag b) { return (Lag){a.unread | b.unread, a.unpacked | b.unpacked}; }

static Lag after(Order *order, Node *statement, Lag lag);

static Lag after_loop(Order *order, Node *loop, Lag before) {
    Context *cx = order->c->cx;
    Node *body = ir_last(loop);
    Lag once = after(order, body, before);
    bool has_grown = (once.unread & ~before.unread) || (once.unpacked & ~before.unpacked);
    Lag last = has_grown ? after_loop(order, loop, either(before, once)) : once;
    Nodes indices = ir_indices(cx, loop);
    bool always_runs =
        loop->op == OP_FOR && indices.count == 1 &&
        index_proves_lt(cx, range_first(indices.items[0]), range_end(indices.items[0]));
    return always_runs ? last : either(before, last);
}

static Lag after(Order *order, Node *statement, Lag lag) {
    const Compute *c = order->c;
    if (statement->op == OP_BLOCK) {
        for (size_t i = 0; i < statement->count; i++) lag = after(order, statement->args[i], lag);
    } else if (statement->op == OP_IF) {
        lag = either(after(order, if_side(statement, true), lag),
                     after(order, if_side(statement, false), lag));
    } else if (is_compound(statement)) {
        lag = after_loop(order, statement, lag);
    } else if (let_of(statement, OP_WAIT)) {
        lag.unread |= holders_of(c, order->waits, statement->args[0]);
    } else if (statement->op == OP_PUSH) {
        if (holders_of(c, order->reserves, statement->args[0]))
            order->overtaken |= lag.unread | lag.unpacked;
    } else if (statement->op != OP_POP) {
        if (unpacks(c, statement)) lag = (Lag){.unpacked = lag.unread | lag.unpacked};
        if (statement->op == OP_SET || statement->op == OP_DRAIN) lag.unpacked = 0;
    }
    return lag;
}

/* Whether a mover could tell that compute has pushed a block early. */
static bool order_matters(Context *cx, Node *kernel) {
    Node *reader = kernel_thread(kernel, THREAD_READER);
    Node *writer = kernel_thread(kernel, THREAD_WRITER);
    if (ir_contains(cx, kernel, OP_SIGNAL)) return true;
    Nodes writes = reader && writer ? ir_collect(cx, kernel, OP_WRITE) : (Nodes){0};
    for (size_t i = 0; i < writes.count; i++)
        if (ir_mentions(cx, reader, writes.items[i]->args[0]) &&
            ir_mentions(cx, writer, writes.items[i]->args[0]))
            return true;
    return false;
}

void find_overtaken_inputs(Compute *c, Nodes statements) {
    Context *cx = c->cx;
    if (!order_matters(cx, c->kernel->kernel)) return;
    Order order = {c, ir_collect(cx, c->thread, OP_WAIT),
                   ir_collect(cx, c->thread, OP_RESERVE_BLOCK), 0};
    after(&order, ir_block(cx, statements), (Lag){0});
    for (size_t i = 0; i < order.waits.count; i++) {
        Demand *demand = map_get(&c->queue_demands, order.waits.items[i]->args[0]);
        if (demand && order.overtaken & bit_at(i)) demand->could_be_overtaken = true;
    }
}
