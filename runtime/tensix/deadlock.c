/* deadlock.c: says what every stuck thread waits for, and which waits form a cycle.
 *
 * A thread that has never touched a buffer may be the one that others wait for. To find out, each
 * stuck thread runs on for a while with calls that do nothing but note whom they would wake. */
#include <inttypes.h>

#include "runtime/tensix/noc.h"

enum { MAX_GROUPS_SHOWN = 8, MAX_CORES_SHOWN = 4, MAX_CHAIN_SHOWN = 24, PROBED_CALLS = 100000 };

static bool is_blocked(const Thread *thread) { return thread && !thread->finished; }

static bool is_stuck(const Core *core) {
    for (Role role = 0; role < ROLES; role++)
        if (is_blocked(core->threads[role])) return true;
    return false;
}

static const char *describe_wait(Machine *machine, const Wait *wait) {
    const Queue *queue = wait->queue;
    if (wait->correspondent)
        return sim_text(machine, "%s to get there too", sim_role_name(wait->correspondent->role));
    switch (wait->kind) {
    case WAIT_FREE_DST: return "pack to release DST";
    case WAIT_FULL_DST: return "math to commit DST";
    case WAIT_FREE_SOURCES: return "math to free the source registers";
    case WAIT_FULL_SOURCES: return "operands from unpack";
    case WAIT_SEMAPHORE:
        if (!wait->semaphore) return "a semaphore to change";
        return sim_text(machine, "semaphore '%s' to %s %u, but it holds %u%s",
                        wait->semaphore->name, wait->exact ? "equal" : "reach", wait->amount,
                        *wait->semaphore->word,
                        *wait->semaphore->word > wait->amount ? ", which is past that" : "");
    case WAIT_FREE_PAGES:
    case WAIT_FULL_PAGES: break;
    }
    return sim_text(machine, "%u %s page%s of '%s', which holds %" PRId64 " of %u", wait->amount,
                    wait->kind == WAIT_FREE_PAGES ? "free" : "full", plural(wait->amount),
                    queue->buffer->name, queue->back.passed - queue->front.passed,
                    queue->buffer->pages);
}

/* What a thread was doing, since probing moves it on. */
typedef struct {
    const char *place, *state;
    const Thread *waker;
} Stuck;

static Stuck describe(Machine *machine, const Thread *thread) {
    if (thread->finished) return (Stuck){thread->kernel->path, "has returned", NULL};
    return (Stuck){sim_thread_place(thread),
                   sim_text(machine, "waits in %s for %s", thread->site.call,
                            describe_wait(machine, &thread->wait)),
                   NULL};
}

static bool stuck_alike(const Machine *machine, const Stuck *stuck, const Core *a, const Core *b) {
    for (Role role = 0; role < ROLES; role++) {
        if (!a->threads[role] != !b->threads[role]) return false;
        if (!a->threads[role]) continue;
        const Stuck *p = &stuck[a->threads[role] - machine->threads];
        const Stuck *q = &stuck[b->threads[role] - machine->threads];
        if (strcmp(p->place, q->place) != 0 || strcmp(p->state, q->state) != 0) return false;
    }
    return true;
}

/* Describes `first` and every later core that is stuck in the same way. */
static void say_group(const Machine *machine, const Stuck *stuck, const Core *first) {
    const Core *end = machine->cores + machine->launch->cores.count;
    size_t count = 0;
    for (const Core *core = first; core < end; core++)
        count += stuck_alike(machine, stuck, first, core);
    sim_say(machine, "\n  core%s", plural(count));
    size_t shown = 0;
    for (const Core *core = first; core < end && shown < MAX_CORES_SHOWN; core++)
        if (stuck_alike(machine, stuck, first, core))
            sim_say(machine, "%s (%u, %u)", shown++ ? "," : "", core->at.x, core->at.y);
    if (count > shown) sim_say(machine, " and %zu more", count - shown);
    sim_say(machine, ":");
    for (Role role = 0; role < ROLES; role++) {
        if (!first->threads[role]) continue;
        const Stuck *thread = &stuck[first->threads[role] - machine->threads];
        sim_say(machine, "\n    %s: %s %s", thread->place, sim_role_name(role), thread->state);
    }
}

static void say_groups(const Machine *machine, const Stuck *stuck) {
    size_t groups = 0;
    for (const Core *core = machine->cores; core < machine->cores + machine->launch->cores.count;
         core++) {
        const Core *earlier = machine->cores;
        while (!stuck_alike(machine, stuck, earlier, core)) earlier++;
        if (earlier == core && is_stuck(core) && groups++ < MAX_GROUPS_SHOWN)
            say_group(machine, stuck, core);
    }
    if (groups > MAX_GROUPS_SHOWN)
        sim_say(machine, "\n  and other cores, in %zu more ways", groups - MAX_GROUPS_SHOWN);
}

/* The thread that is known to end this wait, from what has run so far. */
static const Thread *known_waker(const Thread *thread) {
    Thread *const *threads = thread->core->threads;
    if (thread->wait.correspondent) return thread->wait.correspondent;
    switch (thread->wait.kind) {
    case WAIT_FREE_PAGES: return thread->wait.queue->front.owner;
    case WAIT_FULL_PAGES: return thread->wait.queue->back.owner;
    case WAIT_FREE_DST: return threads[ROLE_PACK];
    case WAIT_FULL_DST:
    case WAIT_FREE_SOURCES: return threads[ROLE_MATH];
    case WAIT_FULL_SOURCES: return threads[ROLE_UNPACK];
    case WAIT_SEMAPHORE: break;
    }
    return NULL;
}

static bool would_wake(const Thread *waker, const Thread *thread) {
    const Wait *wait = &thread->wait;
    const Core *core = thread->core;
    if (!waker->prospects) return false;
    if (wait->kind == WAIT_SEMAPHORE) {
        uint32_t wanted = wait->semaphore ? 1U << (wait->semaphore - core->semaphores) : UINT32_MAX;
        return waker != thread &&
               waker->prospects->semaphores[core - thread->machine->cores] & wanted;
    }
    if (!wait->queue || waker->core != core) return false;
    uint64_t buffers =
        wait->kind == WAIT_FULL_PAGES ? waker->prospects->pushes : waker->prospects->pops;
    return buffers >> (wait->queue - core->queues) & 1;
}

/* Of those that would wake a thread, the one that has made the fewest calls is the straggler. */
static const Thread *find_waker(const Machine *machine, const Thread *thread) {
    const Thread *waker = known_waker(thread);
    if (waker) return waker;
    for (size_t i = 0; i < machine->thread_count; i++) {
        const Thread *other = &machine->threads[i];
        if (would_wake(other, thread) && (!waker || other->calls < waker->calls)) waker = other;
    }
    return waker;
}

/* Follows the waits from a thread until they close a cycle or lead nowhere. */
static void say_chain(Machine *machine, const Stuck *stuck, const Thread *first) {
    bool *visited = sim_alloc(machine, machine->thread_count, sizeof *visited);
    const Thread *last = first;
    const Thread *next = first;
    for (; next && !visited[next - machine->threads]; next = stuck[next - machine->threads].waker) {
        visited[next - machine->threads] = true;
        last = next;
    }
    sim_say(machine, next ? "\n  the cycle, in which each waits for the next:"
                          : "\n  the chain, in which each waits for the next:");
    size_t length = 0;
    for (const Thread *thread = next ? next : first;; length++) {
        const Stuck *entry = &stuck[thread - machine->threads];
        if (length < MAX_CHAIN_SHOWN || thread == last)
            sim_say(machine, "\n    %s: %s of core (%u, %u) %s", entry->place,
                    sim_role_name(thread->role), thread->core->at.x, thread->core->at.y,
                    entry->state);
        else if (length == MAX_CHAIN_SHOWN)
            sim_say(machine, "\n    ...");
        if (thread == last) break;
        thread = entry->waker;
    }
    if (!next && !last->finished) sim_say(machine, "\n    and no thread is about to end that wait");
}

/* A wait for a semaphore says more than one for a buffer, and that more than one for DST. */
static int interest(const Thread *thread) {
    if (thread->finished) return 0;
    if (thread->wait.kind == WAIT_SEMAPHORE) return 3;
    return thread->wait.queue ? 2 : 1;
}

static const Thread *most_telling(const Machine *machine) {
    const Thread *best = machine->threads;
    for (size_t i = 0; i < machine->thread_count; i++)
        if (interest(&machine->threads[i]) > interest(best)) best = &machine->threads[i];
    return best;
}

void sim_deadlock(Machine *machine) {
    Stuck *stuck = sim_alloc(machine, machine->thread_count, sizeof *stuck);
    for (size_t i = 0; i < machine->thread_count; i++)
        stuck[i] = describe(machine, &machine->threads[i]);
    const Thread *first = most_telling(machine);
    sim_say(machine, "%s:%d: error: deadlock in %s", first->site.file, first->site.line,
            sim_launch_name(machine));
    say_groups(machine, stuck);

    for (size_t i = 0; i < machine->thread_count; i++)
        if (!machine->threads[i].finished) sim_probe(&machine->threads[i], PROBED_CALLS);
    for (size_t i = 0; i < machine->thread_count; i++)
        if (!machine->threads[i].finished)
            stuck[i].waker = find_waker(machine, &machine->threads[i]);
    say_chain(machine, stuck, first);
    sim_end(machine, TL_ERROR_DEVICE);
}
