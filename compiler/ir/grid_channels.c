/* grid_channels.c: what strands wait for: queues, semaphores, and sends that meet receives. */
#include "compiler/ir/grid.h"
#include "compiler/ir/sx.h"

#include <inttypes.h>
#include <string.h>

static void find_ends(Grid *grid, Declared *declared) {
    Context *cx = grid->m->cx;
    declared->ends[0] = declared->ends[1] = THREAD_KINDS;
    for (ThreadKind kind = 0; kind < THREAD_KINDS; kind++) {
        Node *thread = kernel_thread(grid->kernel, kind);
        Nodes lets = thread ? ir_collect(cx, thread, OP_LET) : (Nodes){0};
        for (size_t i = 0; i < lets.count; i++) {
            const Node *let = lets.items[i];
            if (!takes_block(let) || let->args[1]->args[0] != declared->variable) continue;
            declared->ends[let->args[1]->op == OP_RESERVE_BLOCK] = kind;
            map_put(cx, &grid->declared, let->args[0], declared);
        }
    }
    declared->receiver = kernel_receiver(cx, grid->kernel, declared->variable);
}

/* The first strand to come by declares it for every core. */
void declare_channel(Strand *s, Node *let) {
    Grid *grid = s->grid;
    Node *value = let->args[1];
    if (map_get(&grid->declared, let->args[0])) return;
    if (!is_known(s, value)) {
        give_up(s, value);
        return;
    }
    size_t cores = (size_t)(grid->width * grid->height);
    Declared *declared = arena_alloc(&grid->arena, sizeof *declared);
    *declared =
        (Declared){let->args[0], .on_core = arena_array(&grid->arena, cores, sizeof(Channel))};
    map_put(s->m->cx, &grid->declared, let->args[0], declared);
    LIST_PUSH(&grid->arena, &grid->declarations, declared);
    if (value->op != OP_QUEUE) return;
    declared->shape = evaluate_shape(s->m, value);
    int64_t depth = evaluate_index(s->m, value->args[1]);
    for (size_t i = 0; i < cores; i++)
        declared->on_core[i].depth = declared->on_core[i].unused = depth;
    find_ends(grid, declared);
}

static void append(Parcels *list, Parcel *parcel) {
    parcel->next = NULL;
    *(list->count++ ? &list->last->next : &list->first) = parcel;
    list->last = parcel;
}

static Parcel *take_first(Parcels *list) {
    Parcel *parcel = list->first;
    list->first = parcel->next;
    list->count--;
    return parcel;
}

static Channel *channel_of(const Strand *s) { return &s->declared->on_core[s->core]; }

static void learn_from(Strand *s, Parcel *parcel) {
    clock_merge(s->grid, &s->clock, parcel->clock);
    clock_release(parcel->clock);
    parcel->clock = NULL;
}

static void set_block(Strand *s, const Node *variable, Array *array) {
    Slot *slot = &s->m->slots[variable->id];
    array_release(slot->array);
    slot->array = array;
    s->m->epoch++;
}

/* A parcel stays first in its list for as long as the block is held. */
static void take_block(Strand *s, const Node *let) {
    Machine *m = s->m;
    Channel *channel = channel_of(s);
    const Node *variable = let->args[0];
    if (let->args[1]->op == OP_WAIT) {
        Parcel *parcel = channel->full.first;
        learn_from(s, parcel);
        set_block(s, variable, parcel->array);
        parcel->array = NULL;
        return;
    }
    /* A slot that is still unused orders nothing, however early a pop has come. */
    if (!channel->unused) learn_from(s, channel->freed.first);
    Element element = element_of(variable);
    if (s->rehearsal && element_is_float(element)) return;
    set_block(s, variable,
              machine_allocated(m, array_zeros(&m->heap, element, &s->declared->shape)));
}

static void release_block(Strand *s, const Node *statement) {
    Channel *channel = channel_of(s);
    Slot *slot = &s->m->slots[statement->args[0]->id];
    bool pushes = statement->op == OP_PUSH;
    Parcel *parcel = NULL;
    if (pushes && channel->unused) {
        channel->unused--;
        parcel = arena_alloc(&s->grid->arena, sizeof *parcel);
    } else {
        parcel = take_first(pushes ? &channel->freed : &channel->full);
    }
    if (pushes) array_quantise(slot->array);
    *parcel =
        (Parcel){pushes ? array_retain(slot->array) : NULL, clock_publish(s), .push = statement};
    append(pushes ? &channel->full : &channel->freed, parcel);
    set_block(s, statement->args[0], NULL);
}

/* The operands become x0, x1, y0 and y1. */
static void require_on_grid(Strand *s, const Node *statement) {
    int64_t *range = s->operands;
    if (statement->op == OP_RECEIVE) {
        range[2] = range[1];
        range[1] = range[0] + (range[0] < INT64_MAX);
        range[3] = range[2] + (range[2] < INT64_MAX);
    } else if (range[0] >= range[1] || range[2] >= range[3]) {
        memset(s->operands, 0, sizeof s->operands);
    }
    const Grid *grid = s->grid;
    if (range[0] >= 0 && range[1] <= grid->width && range[2] >= 0 && range[3] <= grid->height)
        return;
    machine_fail(s->m,
                 "there is no core [%" PRId64 ", %" PRId64 "]: the kernel's grid is %" PRId64
                 "x%" PRId64,
                 range[0] < 0 ? range[0] : range[1] - 1, range[2] < 0 ? range[2] : range[3] - 1,
                 grid->width, grid->height);
}

int64_t cores_named(const Strand *s) {
    return (s->operands[1] - s->operands[0]) * (s->operands[3] - s->operands[2]);
}

int64_t named_core(const Strand *s, int64_t which) {
    int64_t width = s->operands[1] - s->operands[0];
    return (s->operands[2] + which / width) * s->grid->width + s->operands[0] + which % width;
}

static void signal_cores(Strand *s) {
    Clock *clock = clock_publish(s);
    for (int64_t i = 0; i < cores_named(s); i++) {
        Channel *semaphore = &s->declared->on_core[named_core(s, i)];
        semaphore->count++;
        clock_merge(s->grid, &semaphore->clock, clock);
    }
    clock_release(clock);
}

Strand *find_receiver(const Strand *sender, int64_t core) {
    const Node *only = sender->declared->receiver;
    for (ThreadKind kind = 0; kind < THREAD_KINDS; kind++) {
        Strand *s = strand_at(sender->grid, core, kind);
        if (s->waiting && s->waiting->op == OP_RECEIVE && !s->is_delivered &&
            named_core(s, 0) == sender->core && (!only || only == s->thread))
            return s;
    }
    return NULL;
}

bool lacks_receiver(const Strand *sender, int64_t core) {
    bool is_itself = core == sender->core && sender->declared->receiver == sender->thread;
    return !is_itself && !find_receiver(sender, core);
}

static void require_alike(Strand *sender, const Strand *receiver) {
    Context *cx = sender->m->cx;
    const Declared *from = sender->declared;
    const Declared *to = receiver->declared;
    bool is_alike = element_of(from->variable) == element_of(to->variable) &&
                    from->shape.rank == to->shape.rank;
    for (size_t axis = 0; axis < from->shape.rank; axis++)
        is_alike &= from->shape.sizes[axis] == to->shape.sizes[axis];
    if (is_alike || sender->m->failed) return;
    machine_fail(sender->m, "this sends %s, but its receive expects %s",
                 ir_describe(cx, from->variable->type), ir_describe(cx, to->variable->type));
    diag_note(&cx->diagnostics, receiver->waiting->loc, "%s receives it here, into a block of '%s'",
              strand_name(receiver), to->variable->text);
}

/* As on the chip, a multicast starts only once every receiver is ready. */
static void deliver(Strand *s, const Node *send) {
    Machine *m = s->m;
    Array *block = m->slots[send->args[0]->id].array;
    Clock *clock = clock_publish(s);
    for (int64_t i = 0; i < cores_named(s); i++) {
        Strand *receiver = find_receiver(s, named_core(s, i));
        if (!receiver) continue;
        require_alike(s, receiver);
        receiver->is_delivered = true;
        receiver->parcel = block ? machine_allocated(m, array_copy(block)) : NULL;
        Clock *posted = clock_publish(receiver);
        clock_merge(s->grid, &s->clock, posted);
        clock_release(posted);
        clock_merge(s->grid, &receiver->clock, clock);
    }
    clock_release(clock);
}

bool can_resume(const Strand *s) {
    const Node *statement = s->waiting;
    const Channel *channel = channel_of(s);
    switch (statement->op) {
    case OP_LET:
        if (statement->args[1]->op == OP_WAIT) return channel->full.count > 0;
        return channel->unused > 0 || channel->freed.count > 0;
    case OP_TAKE: return channel->count >= s->operands[0];
    case OP_RECEIVE: return s->is_delivered;
    case OP_SEND:
        for (int64_t i = cores_named(s); i-- > 0;)
            if (lacks_receiver(s, named_core(s, i))) return false;
        return true;
    default: return true;
    }
}

void resume(Strand *s) {
    Node *statement = s->waiting;
    s->waiting = NULL;
    if (statement->loc.source) s->m->statement = statement;
    switch (statement->op) {
    case OP_LET: take_block(s, statement); break;
    case OP_SIGNAL: signal_cores(s); break;
    case OP_SEND: deliver(s, statement); break;
    case OP_TAKE:
        channel_of(s)->count -= s->operands[0];
        if (s->operands[0]) clock_merge(s->grid, &s->clock, channel_of(s)->clock);
        break;
    case OP_RECEIVE:
        set_block(s, statement->args[0], s->parcel);
        s->parcel = NULL;
        s->is_delivered = false;
        break;
    default: release_block(s, statement);
    }
}

void begin_exchange(Strand *s, Node *statement) {
    s->declared = map_get(&s->grid->declared, statement->args[0]);
    for (size_t i = 1; i < statement->count && statement->op != OP_LET; i++) {
        if (is_known(s, statement->args[i]))
            s->operands[i - 1] = evaluate_index(s->m, statement->args[i]);
        else
            give_up(s, statement->args[i]);
    }
    if (statement->op == OP_SEND || statement->op == OP_RECEIVE || statement->op == OP_SIGNAL)
        require_on_grid(s, statement);
    if (s->m->failed) return;
    s->waiting = statement;
    if (can_resume(s)) resume(s);
}

static void release_parcels(Parcels *list) {
    while (list->count) {
        Parcel *parcel = take_first(list);
        array_release(parcel->array);
        clock_release(parcel->clock);
    }
}

void release_channels(Grid *grid) {
    for (size_t i = 0; i < grid->declarations.count; i++) {
        for (int64_t core = 0; core < grid->width * grid->height; core++) {
            Channel *channel = &grid->declarations.items[i]->on_core[core];
            release_parcels(&channel->full);
            release_parcels(&channel->freed);
            clock_release(channel->clock);
        }
    }
}
