/* semaphores.c: words in L1 that threads wait on. A wait learns only from the changes that it
 * needed, so a sender that happens to be further ahead hides no race. */
#include <stdlib.h>

#include "runtime/tensix/noc.h"

enum { MAX_CHANGES = 1024, MAX_SPINS = 1 << 20 };

struct Change {
    uint32_t value; /* after it */
    Stamp stamp;
    uint64_t route;
    Clock clock;
    Moment moment;
};

static Semaphore *numbered(const Thread *thread, Core *core, uint32_t id) {
    size_t count = thread->machine->launch->semaphore_count;
    if (id >= count)
        sim_fault(thread, "%s uses semaphore %u, but the launch has %zu", thread->site.call, id,
                  count);
    return &core->semaphores[id];
}

uint32_t sim_semaphore_address(Thread *thread, uint32_t id) {
    return (uint32_t)(uintptr_t)numbered(thread, thread->core, id)->word;
}

Semaphore *sim_semaphore_at(const Thread *thread, Core *core, uint32_t at) {
    if (!is_semaphore_address(at) || at % SEMAPHORE_BYTES != 0)
        sim_fault(thread, "%s is given an address that get_semaphore did not make",
                  thread->site.call);
    return numbered(thread, core, (at - FIRST_SEMAPHORE_ADDRESS) / SEMAPHORE_BYTES);
}

/* Folds the oldest changes into what every later wait learns. */
static void settle(const Machine *machine, Semaphore *semaphore, size_t count) {
    if (count == 0) return;
    for (size_t i = 0; i < count; i++) {
        sim_join(machine, semaphore->settled_clock, semaphore->changes[i].clock);
        free(semaphore->changes[i].clock);
    }
    semaphore->settled = semaphore->changes[count - 1].value;
    semaphore->count -= count;
    memmove(semaphore->changes, semaphore->changes + count, semaphore->count * sizeof(Change));
}

/* A kernel may also store through its pointer. */
static void catch_up(const Machine *machine, Semaphore *semaphore) {
    size_t count = semaphore->count;
    if (*semaphore->word == (count ? semaphore->changes[count - 1].value : semaphore->settled))
        return;
    settle(machine, semaphore, count);
    semaphore->settled = *semaphore->word;
}

static void apply(const Machine *machine, Semaphore *semaphore, Change change) {
    if (semaphore->count == MAX_CHANGES) settle(machine, semaphore, MAX_CHANGES / 2);
    if (semaphore->count == semaphore->capacity)
        semaphore->changes =
            sim_grow(machine, semaphore->changes, &semaphore->capacity, sizeof change);
    change.clock = sim_copy(machine, change.clock, sim_clock_bytes(machine));
    semaphore->changes[semaphore->count++] = change;
    *semaphore->word = change.value;
}

void sim_deliver_flag(Thread *sender, Core *core, const Transfer *flag) {
    Semaphore *semaphore = sim_semaphore_at(sender, core, flag->remote);
    bool adds = flag->kind == TRANSFER_ADD;
    catch_up(sender->machine, semaphore);
    core->semaphore_changes++;
    if (adds && core == sender->core && (int32_t)flag->word < 0) {
        /* The waiter takes back what it has used, which leaves the later signals still to come. */
        for (size_t i = 0; i < semaphore->count; i++) semaphore->changes[i].value += flag->word;
        semaphore->settled += flag->word;
        *semaphore->word += flag->word;
        return;
    }
    apply(sender->machine, semaphore,
          (Change){flag->word + (adds ? *semaphore->word : 0), flag->stamp, flag->route,
                   flag->clock, flag->arrival});
}

static Access access_to(Thread *thread, uint32_t at, AccessMode mode) {
    return (Access){.at = at,
                    .bytes = sizeof(uint32_t),
                    .mode = mode,
                    .done = sim_stamp(thread, AT_ONCE),
                    .site = thread->site};
}

void sim_semaphore_set(Thread *thread, uint64_t pointer, uint32_t value) {
    uint32_t at = sim_in_window(thread, pointer);
    Semaphore *semaphore = sim_semaphore_at(thread, thread->core, at);
    sim_check_sent(thread, at, sizeof value);
    Access access = access_to(thread, at, ACCESS_WRITE);
    sim_access_l1(thread, thread->core, &access);
    settle(thread->machine, semaphore, semaphore->count);
    thread->core->semaphore_changes++;
    Moment now = RECORD(thread, EVENT_HAND_OVER, .name = semaphore->name);
    apply(thread->machine, semaphore, (Change){value, access.done, 0, thread->clock, now});
}

static bool satisfies(uint32_t value, uint32_t wanted, bool exact) {
    return exact ? value == wanted : value >= wanted;
}

/* How many of the changes it took for the value to satisfy a wait for good. */
static size_t changes_needed(const Semaphore *semaphore, uint32_t wanted, bool exact) {
    size_t needed = semaphore->count;
    while (needed > 0 &&
           satisfies(needed > 1 ? semaphore->changes[needed - 2].value : semaphore->settled, wanted,
                     exact))
        needed--;
    return needed;
}

static void learn(Thread *thread, Semaphore *semaphore, size_t needed) {
    const Machine *machine = thread->machine;
    for (const Change *change = semaphore->changes; change < semaphore->changes + needed;
         change++) {
        if (change->route)
            sim_see_flag(thread, &thread->core->accesses, change->stamp, change->route);
        RECORD(thread, EVENT_WAIT, .wait = WAIT_SEMAPHORE, .name = semaphore->name,
               .after = change->moment);
    }
    settle(machine, semaphore, needed);
    if (needed > 0) sim_join(machine, semaphore->settled_clock, thread->clock);
    sim_join(machine, thread->clock, semaphore->settled_clock);
}

void sim_semaphore_wait(Thread *thread, uint64_t pointer, uint32_t wanted, uint32_t exact) {
    const Machine *machine = thread->machine;
    uint32_t at = sim_in_window(thread, pointer);
    Semaphore *semaphore = sim_semaphore_at(thread, thread->core, at);
    while (!satisfies(*semaphore->word, wanted, exact)) {
        sim_await(thread, (Wait){.kind = WAIT_SEMAPHORE,
                                 .counter = &thread->core->semaphore_changes,
                                 .target = thread->core->semaphore_changes + 1,
                                 .semaphore = semaphore,
                                 .amount = wanted,
                                 .exact = exact});
        if (thread->prospects) return;
    }
    catch_up(machine, semaphore);

    learn(thread, semaphore, changes_needed(semaphore, wanted, exact));
    if (!exact) return;
    Access access = access_to(thread, at, ACCESS_READ);
    sim_access_l1(thread, thread->core, &access);
}

/* Which word a poll looks at is unknown, so it learns from them all. */
void sim_poll(Thread *thread) {
    Core *core = thread->core;
    Polling *polling = &thread->polling;
    bool repeated =
        polling->last_call == thread->calls - 1 && polling->changes == core->semaphore_changes &&
        polling->site.file == thread->site.file && polling->site.line == thread->site.line;
    if (repeated && (!polling->spins || ++polling->repeats > MAX_SPINS))
        sim_await(thread, (Wait){.kind = WAIT_SEMAPHORE,
                                 .counter = &core->semaphore_changes,
                                 .target = core->semaphore_changes + 1});
    polling->last_call = thread->calls;
    if (repeated && polling->changes == core->semaphore_changes) return;
    *polling = (Polling){thread->site, thread->calls, core->semaphore_changes, 0, false};
    for (size_t i = 0; i < thread->machine->launch->semaphore_count; i++)
        learn(thread, &core->semaphores[i], core->semaphores[i].count);
}

void sim_release_semaphore(const Machine *machine, Semaphore *semaphore) {
    settle(machine, semaphore, semaphore->count);
    free(semaphore->changes);
}
