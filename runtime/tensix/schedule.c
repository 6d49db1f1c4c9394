/* schedule.c: takes turns among a launch's threads, in a fixed order or by a seed. */
#include "runtime/tensix/machine.h"

/* With a seed, one call in so many gives way, and one turn in so many lands a flag. */
enum { CALLS_PER_YIELD = 8, TURNS_PER_FLAG = 4 };

/* SplitMix64. */
static size_t random_below(Machine *machine, size_t limit) {
    uint64_t bits = machine->random += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (bits ^ bits >> 31) % limit;
}

static bool is_seeded(const Machine *machine) { return machine->call->options->seed != 0; }

void sim_maybe_yield(Thread *thread) {
    if (is_seeded(thread->machine) && random_below(thread->machine, CALLS_PER_YIELD) == 0)
        sim_yield(thread);
}

static bool take_turns(const Core *core) {
    bool moved = false;
    for (Role role = 0; role < ROLES; role++) {
        Thread *thread = core->threads[role];
        if (thread && !thread->yielded) moved |= sim_resume(thread);
    }
    return moved;
}

/* A core runs for as long as it can, which keeps its memory in the host's cache. A thread that
 * gives way sits out until every core has had a turn. */
static bool run_in_order(const Machine *machine) {
    bool moved = false;
    for (size_t i = 0; i < machine->launch->cores.count; i++)
        while (take_turns(&machine->cores[i])) moved = true;
    for (size_t i = 0; i < machine->thread_count; i++) {
        moved |= machine->threads[i].yielded;
        machine->threads[i].yielded = false;
    }
    return moved;
}

static bool run_shuffled(Machine *machine) {
    bool moved = false;
    for (size_t i = 0; i < machine->thread_count; i++) {
        Thread *thread = &machine->threads[random_below(machine, machine->thread_count)];
        moved |= sim_resume(thread);
        if (thread->flags_in_flight > 0 && random_below(machine, TURNS_PER_FLAG) == 0)
            sim_land_flag(thread, random_below(machine, thread->flags_in_flight));
    }
    return moved;
}

static bool land_oldest_flags(const Machine *machine) {
    bool landed = false;
    for (size_t i = 0; i < machine->thread_count; i++) {
        if (machine->threads[i].flags_in_flight == 0) continue;
        sim_land_flag(&machine->threads[i], 0);
        landed = true;
    }
    return landed;
}

static bool let_pollers_spin(const Machine *machine) {
    bool woken = false;
    for (Thread *thread = machine->threads; thread < machine->threads + machine->thread_count;
         thread++) {
        bool polls = thread->wait.kind == WAIT_SEMAPHORE && !thread->wait.semaphore;
        if (!polls || thread->finished || thread->polling.spins) continue;
        thread->wait = (Wait){0};
        woken = thread->polling.spins = true;
    }
    return woken;
}

void sim_run_threads(Machine *machine) {
    while ((is_seeded(machine) && run_shuffled(machine)) || run_in_order(machine) ||
           land_oldest_flags(machine) || let_pollers_spin(machine))
        continue;
}
