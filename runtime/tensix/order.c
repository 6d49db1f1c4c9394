#include "runtime/tensix/machine.h"

/* Without semaphores nothing orders two cores, so a clock need only cover its own. */
static bool spans_cores(const Machine *machine) { return machine->launch->semaphore_count > 0; }

static size_t clock_length(const Machine *machine) {
    return (spans_cores(machine) ? machine->launch->cores.count : 1) * 2 * CLOCK_KINDS;
}

static size_t entry_for(const Thread *mover, int kind) {
    size_t core = spans_cores(mover->machine) ? (size_t)(mover->core - mover->machine->cores) : 0;
    return (2 * core + (mover->role == ROLE_WRITER)) * CLOCK_KINDS + (size_t)kind;
}

size_t sim_clock_bytes(const Machine *machine) { return clock_length(machine) * sizeof(int32_t); }

Clock sim_new_clock(Machine *machine) { return sim_alloc(machine, 1, sim_clock_bytes(machine)); }

void sim_join(const Machine *machine, Clock into, const int32_t *from) {
    size_t length = clock_length(machine);
    for (size_t i = 0; i < length; i++) into[i] = into[i] > from[i] ? into[i] : from[i];
}

void sim_leave_baton(Thread *thread, Baton *baton, Moment moment) {
    if (!baton->clock) baton->clock = sim_new_clock(thread->machine);
    memcpy(baton->clock, thread->clock, sim_clock_bytes(thread->machine));
    baton->moment = moment;
}

void sim_take_baton(Thread *thread, const Baton *baton, WaitKind wait, const char *name) {
    if (!baton->clock) return;
    sim_join(thread->machine, thread->clock, baton->clock);
    RECORD(thread, EVENT_WAIT, .wait = wait, .name = name, .after = baton->moment);
}

Stamp sim_stamp(Thread *thread, int kind) {
    thread->clock[entry_for(thread, AT_ONCE)] = ++thread->stamps;
    return (Stamp){thread, kind, thread->stamps};
}

void sim_complete(Thread *thread, int kind) {
    thread->clock[entry_for(thread, kind)] = thread->stamps;
}

static bool knows(const Thread *thread, Stamp stamp) {
    if (!stamp.thread) return false;
    if (stamp.thread->core != thread->core && !spans_cores(thread->machine)) return false;
    return thread->clock[entry_for(stamp.thread, stamp.kind)] >= stamp.number;
}

static bool overlap(const Access *a, const Access *b) {
    return a->at < b->at + b->bytes && b->at < a->at + a->bytes;
}

static bool lies_in(const Access *access, uint32_t at, uint32_t bytes) {
    return access->at >= at && access->at + access->bytes <= at + bytes;
}

const Access *sim_find_race(const Thread *thread, const Accesses *log, const Access *access) {
    for (const Access *other = log->items; other < log->items + log->count; other++) {
        if (!overlap(other, access)) continue;
        if (other->mode == access->mode && access->mode != ACCESS_WRITE) continue;
        if (other->done.thread == thread && other->route && other->route == access->route) continue;
        if (!knows(thread, other->done) && !knows(thread, other->seen)) return other;
    }
    return NULL;
}

/* Whatever comes after the newer access then comes after the older one too. */
static bool supersedes(const Access *newer, const Access *older) {
    if (!lies_in(older, newer->at, newer->bytes)) return false;
    return newer->mode == ACCESS_WRITE ||
           (newer->mode == older->mode && newer->done.thread == older->done.thread &&
            newer->done.kind == older->done.kind);
}

void sim_log_access(const Thread *thread, Accesses *log, const Access *access) {
    for (size_t i = log->count; i-- > 0;)
        if (supersedes(access, &log->items[i])) log->items[i] = log->items[--log->count];
    if (log->count == log->capacity)
        log->items = sim_grow(thread->machine, log->items, &log->capacity, sizeof *log->items);
    log->items[log->count++] = *access;
}

void sim_forget_accesses(Accesses *log, uint32_t at, uint32_t bytes) {
    for (size_t i = log->count; i-- > 0;)
        if (lies_in(&log->items[i], at, bytes)) log->items[i] = log->items[--log->count];
}

void sim_see_flag(Thread *thread, Accesses *log, Stamp flag, uint64_t route) {
    Stamp now = sim_stamp(thread, AT_ONCE);
    for (Access *access = log->items; access < log->items + log->count; access++)
        if (access->done.thread == flag.thread && access->route == route &&
            access->done.number <= flag.number && !access->seen.thread)
            access->seen = now;
}
