/* channels.c: finds the buffers for which the vendor's handshake is enough. There a sender only
 * counts the receivers that are ready, and writes to its own block's address on each. That is right
 * if each core has the same partners for every block that it reserves. */
#include "backends/tensix/stage/channels.h"

#include "backends/tensix/statements.h"

#include <string.h>

enum { SEMAPHORES = 16, CORES_IN_WORD = 30 /* as in tlc_cores.hpp */ };

/* What a core does with each block. */
typedef struct {
    int64_t is_known, receives, sends;
    int64_t from[2], to[MOST_SENDS][4];
} Role;

typedef struct {
    Node *queue;
    const NodeMap *turns;
    Channel *channel;
    Rewriter on_core;
    Role *role;
    bool is_unsteady;
} Survey;

typedef struct {
    Context *cx;
    Node *kernel;
    NodeMap lets; /* variables, to their values */
    Channels *channels;
    bool allows_steady;
} Planner;

static Node *look_through_let(Rewriter *r, Node *node) {
    if (node->op == OP_AT || node->op == OP_REDUCE) return node;
    Node *value = node->op == OP_VAR ? map_get(r->state, node) : NULL;
    return value ? rewrite(r, value) : NULL;
}

/* False if it depends on more than the core. */
static bool evaluate(Survey *s, Node *value, int64_t *result) {
    value = rewrite(&s->on_core, value);
    *result = value->value.i;
    return value->op == OP_CONSTANT;
}

static void note_exchange(Survey *s, const Node *exchange, Role *role) {
    int64_t cores[4] = {0};
    for (size_t i = 1; i < exchange->count; i++)
        s->is_unsteady |= !evaluate(s, exchange->args[i], &cores[i - 1]);
    size_t turn = (size_t)map_count(s->turns, exchange);
    if (exchange->op == OP_RECEIVE) {
        s->is_unsteady |= role->receives++ || role->sends;
        memcpy(role->from, cores, sizeof role->from);
    } else if (turn >= MOST_SENDS) {
        s->is_unsteady = true;
    } else if (cores[0] < cores[1] && cores[2] < cores[3]) {
        role->sends++;
        memcpy(role->to[turn], cores, sizeof cores);
        s->channel->is_unicast[turn] &= cores[1] - 1 == cores[0] && cores[3] - 1 == cores[2];
        if (turn >= s->channel->sends) s->channel->sends = turn + 1;
    } else {
        s->channel->may_be_empty[turn] = true;
    }
}

static void find_role(Survey *s, Node *node, const Node *block, bool is_certain, Role *role) {
    int64_t holds = 0;
    if ((node->op == OP_SEND || node->op == OP_RECEIVE) && node->args[0] == block) {
        s->is_unsteady |= !is_certain;
        note_exchange(s, node, role);
    } else if (node->op == OP_IF && evaluate(s, if_condition(node), &holds)) {
        find_role(s, if_side(node, holds), block, is_certain, role);
    } else if (node->op == OP_BLOCK || is_compound(node)) {
        for (size_t i = 0; i < node->count; i++)
            find_role(s, node->args[i], block, is_certain && node->op == OP_BLOCK, role);
    }
}

static void survey_blocks(Survey *s, Node *node) {
    int64_t holds = 0;
    if (node->op == OP_IF && evaluate(s, if_condition(node), &holds)) node = if_side(node, holds);
    if (node->op != OP_BLOCK && node->op != OP_THREAD && !is_compound(node)) return;
    for (size_t i = 0; i < node->count; i++) {
        Node *statement = node->args[i];
        survey_blocks(s, statement);
        if (!takes_block(statement) || statement->args[1]->args[0] != s->queue) continue;
        Role role = {.is_known = true};
        find_role(s, node, statement->args[0], let_of(statement, OP_RESERVE_BLOCK), &role);
        if (let_of(statement, OP_WAIT)) continue;
        s->is_unsteady |= s->role->is_known && memcmp(s->role, &role, sizeof role) != 0;
        *s->role = role;
    }
}

/* Notes which of the sends meets each receiver. False unless they meet one to one. */
static bool match_roles(Planner *p, const Role *roles, Channel *channel) {
    int64_t width = grid_size(p->kernel, 0);
    int64_t cores = width * grid_size(p->kernel, 1);
    Node **ids = (Node **)arena_array(&p->cx->arena, (size_t)cores, sizeof *ids);
    bool is_met[MOST_SENDS] = {false};
    for (int64_t i = 0; i < cores * MOST_SENDS; i++) {
        int64_t core = i / MOST_SENDS;
        int64_t turn = i % MOST_SENDS;
        const int64_t *to = roles[core].to[turn];
        if (to[0] < 0 || to[1] > width || to[2] < 0 || to[3] > cores / width) return false;
        int64_t named = (to[1] - to[0]) * (to[3] - to[2]);
        bool holds_sender = to[0] <= core % width && core % width < to[1] &&
                            to[2] <= core / width && core / width < to[3];
        if (!named) continue;
        if (named == holds_sender || (is_met[turn] && channel->holds_sender[turn] != holds_sender))
            return false;
        is_met[turn] = true;
        channel->holds_sender[turn] = holds_sender;
        for (int64_t y = to[2]; y < to[3]; y++) {
            for (int64_t other = y * width + to[0]; other < y * width + to[1]; other++) {
                const int64_t *from = roles[other].from;
                if (other == core) continue;
                if (ids[other] || !roles[other].receives || from[0] != core % width ||
                    from[1] != core / width)
                    return false;
                ids[other] = ir_index(p->cx, (int64_t)channel->first_ready + turn);
            }
        }
    }
    for (int64_t core = 0; core < cores; core++) {
        if (roles[core].receives && !ids[core]) return false;
        if (!ids[core]) ids[core] = ir_index(p->cx, (int64_t)channel->first_ready);
    }
    nodes_append(p->cx, &channel->ready_ids, ids, (size_t)cores);
    return true;
}

/* Null if the queue has none. */
static Channel *find_channel(Planner *p, Node *queue) {
    Context *cx = p->cx;
    Channel *channel = arena_alloc(&cx->arena, sizeof *channel);
    channel->first_ready = p->channels->semaphores.count;
    channel->sends = 1;
    for (size_t turn = 0; turn < MOST_SENDS; turn++) channel->is_unicast[turn] = true;
    Survey s = {.queue = queue, .turns = &p->channels->turns, .channel = channel};
    int64_t width = grid_size(p->kernel, 0);
    int64_t cores = width * grid_size(p->kernel, 1);
    Role *roles = arena_array(&cx->arena, (size_t)cores, sizeof *roles);
    for (int64_t core = 0; core < cores && !s.is_unsteady; core++) {
        s.role = &roles[core];
        s.on_core = (Rewriter){.cx = cx, .before = look_through_let, .state = &p->lets};
        map_put(cx, &s.on_core.done, kernel_core(p->kernel, 0), ir_index(cx, core % width));
        map_put(cx, &s.on_core.done, kernel_core(p->kernel, 1), ir_index(cx, core / width));
        for (ThreadKind kind = THREAD_READER; kind <= THREAD_WRITER; kind += THREAD_WRITER)
            if (kernel_thread(p->kernel, kind)) survey_blocks(&s, kernel_thread(p->kernel, kind));
    }
    return !s.is_unsteady && match_roles(p, roles, channel) ? channel : NULL;
}

static Node *add_semaphore(Context *cx, Channels *channels, const char *stem, const char *suffix) {
    Node *semaphore = ir_make(cx, (Head){.op = OP_SEMAPHORE}, NULL, 0);
    return ir_let(cx, &channels->semaphores, arena_format(&cx->arena, "%s_%s", stem, suffix),
                  semaphore);
}

static void plan_receive(Planner *p, ThreadKind kind, const Node *receive) {
    Context *cx = p->cx;
    Channels *channels = p->channels;
    Node *queue = ((Node *)map_get(&p->lets, receive->args[0]))->args[0];
    if (map_get(&channels->steady, queue)) return;
    cx->here = receive->loc;
    Channel *channel = p->allows_steady ? find_channel(p, queue) : NULL;
    if (channel) {
        for (size_t turn = 0; turn < channel->sends; turn++)
            add_semaphore(cx, channels, queue->text, "ready");
        if (!channels->arrived[kind])
            channels->arrived[kind] = add_semaphore(cx, channels, thread_name(kind), "arrived");
        map_put(cx, &channels->steady, queue, channel);
        return;
    }
    if (p->allows_steady)
        EXPLAIN(cx, receive->loc, "handshake",
                "gave '%s' the longer handshake, since its blocks do not all go between the same "
                "cores and slots",
                queue->text);
    if (channels->accepted[kind].count == 0) {
        channels->inbox[kind] = (int)channels->semaphores.count;
        add_semaphore(cx, channels, thread_name(kind), "landing");
        for (int64_t i = 0; i < grid_size(p->kernel, 0) * grid_size(p->kernel, 1);
             i += CORES_IN_WORD)
            add_semaphore(cx, channels, thread_name(kind), "posts");
    }
    map_add(cx, &channels->accepted[kind], queue->type, 1);
}

static void report_too_many(Context *cx, const Node *kernel, Nodes semaphores) {
    diag_error(&cx->diagnostics, kernel->loc, "this needs %zu semaphores, but a core has %d",
               semaphores.count, SEMAPHORES);
    Text list = {.arena = &cx->arena};
    for (size_t i = 0; i < semaphores.count; i++)
        text_format(&list, "%s%s", i ? ", " : "", semaphores.items[i]->args[0]->text);
    diag_note(&cx->diagnostics, kernel->loc, "with those for 'send' and 'receive', they are %s",
              text_string(&list));
}

static Channels *plan(Context *cx, Node *kernel, bool allows_steady) {
    Channels *channels = arena_alloc(&cx->arena, sizeof *channels);
    Planner p = {.cx = cx, .kernel = kernel, .channels = channels, .allows_steady = allows_steady};
    Nodes lets = ir_collect(cx, kernel, OP_LET);
    for (size_t i = 0; i < lets.count; i++) {
        if (let_of(lets.items[i], OP_SEMAPHORE))
            nodes_push(cx, &channels->semaphores, lets.items[i]);
        map_put(cx, &p.lets, lets.items[i]->args[0], lets.items[i]->args[1]);
    }
    NodeMap sent = {0};
    Nodes sends = ir_collect(cx, kernel, OP_SEND);
    for (size_t i = 0; i < sends.count; i++)
        map_add(cx, &channels->turns, sends.items[i],
                map_add(cx, &sent, sends.items[i]->args[0], 1) - 1);
    for (ThreadKind kind = 0; kind < THREAD_KINDS; kind++) {
        Node *thread = kernel_thread(kernel, kind);
        Nodes receives = thread ? ir_collect(cx, thread, OP_RECEIVE) : (Nodes){0};
        for (size_t i = 0; i < receives.count; i++) plan_receive(&p, kind, receives.items[i]);
    }
    return channels;
}

Channels *plan_channels(Context *cx, Node *kernel) {
    Channels *quick = plan(cx, kernel, true);
    if (quick->semaphores.count <= SEMAPHORES) return quick;
    /* The longer handshake needs no more for many buffers than for one. */
    Channels *frugal = plan(cx, kernel, false);
    if (frugal->semaphores.count <= SEMAPHORES) {
        EXPLAIN(cx, kernel->loc, "handshake",
                "gave every buffer the longer handshake, to save semaphores");
        return frugal;
    }
    report_too_many(
        cx, kernel,
        (quick->semaphores.count < frugal->semaphores.count ? quick : frugal)->semaphores);
    return NULL;
}
