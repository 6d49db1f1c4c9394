/* replay.c: gives each step of a trace its time. Threads share nothing but the network, so each
 * runs ahead until it needs that or another thread, and only packets keep to the order of time. */
#include <stdlib.h>

#include "runtime/tensix/costs.h"
#include "runtime/tensix/network.h"

/* A thread, part of the way through its steps. */
typedef struct Runner {
    const Thread *thread;
    size_t done;
    int64_t clock;
    uint32_t issued_bytes; /* of the transfer that it is at */
    int64_t bytes_in_flight;
    int64_t packets_in_flight[TL_BARRIERS];
    int64_t barrier_ends[TL_BARRIERS];
    bool awaits_packet;
    struct Runner *waiters, *next_waiter; /* those that need a later step of this one's */
} Runner;

/* A packet reaches a queue, or else a thread may go on. */
typedef struct {
    int64_t time;
    uint64_t number; /* breaks ties */
    Runner *runner;
    Packet *packet;
} Appointment;

typedef struct {
    Machine *machine;
    Runner *runners;
    Appointment *heap;
    size_t count, capacity;
    uint64_t made;
    int64_t now;
    Packet *spares;
} Replay;

static bool precedes(const Appointment *a, const Appointment *b) {
    return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void appoint(Replay *replay, int64_t time, Runner *runner, Packet *packet) {
    Appointment new = {time, replay->made++, runner, packet};
    if (replay->count == replay->capacity)
        replay->heap = sim_grow(replay->machine, replay->heap, &replay->capacity, sizeof new);
    size_t at = replay->count++;
    for (; at > 0 && precedes(&new, &replay->heap[(at - 1) / 2]); at = (at - 1) / 2)
        replay->heap[at] = replay->heap[(at - 1) / 2];
    replay->heap[at] = new;
}

static Appointment take_earliest(Replay *replay) {
    Appointment *heap = replay->heap;
    Appointment first = heap[0];
    Appointment last = heap[--replay->count];
    size_t at = 0;
    for (size_t child = 1; child < replay->count; at = child, child = 2 * at + 1) {
        child += child + 1 < replay->count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last)) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static Step *next_step(const Runner *runner) {
    return &runner->thread->timeline.steps.items[runner->done];
}

/* When the moment comes, or -1 if that is not known yet. */
static int64_t time_of(const Replay *replay, Moment moment) {
    const Runner *owner = &replay->runners[moment.thread];
    const Timeline *line = &owner->thread->timeline;
    if (owner->done < moment.steps) return -1;
    const Step *step = &line->steps.items[moment.steps - 1];
    if (step->kind != STEP_TRANSFER) return step->end;
    const Flight *flight = &line->flights.items[step->flight];
    return flight->landed_bytes == flight->bytes ? flight->arrival : -1;
}

static void wake_waiters(Replay *replay, Runner *owner) {
    for (Runner **link = &owner->waiters; *link;) {
        Runner *waiter = *link;
        if (time_of(replay, next_step(waiter)->after) < 0) {
            link = &waiter->next_waiter;
            continue;
        }
        *link = waiter->next_waiter;
        appoint(replay, replay->now, waiter, NULL);
    }
}

static bool pass_wait(Replay *replay, Runner *runner, Moment after) {
    int64_t time = time_of(replay, after);
    if (time >= 0) {
        runner->clock = later(runner->clock, time);
        return true;
    }
    Runner *owner = &replay->runners[after.thread];
    runner->next_waiter = owner->waiters;
    owner->waiters = runner;
    return false;
}

static bool pass_barrier(Runner *runner, tl_barrier barrier) {
    runner->awaits_packet = runner->packets_in_flight[barrier] > 0;
    if (runner->awaits_packet) return false;
    runner->clock = later(runner->clock, runner->barrier_ends[barrier]);
    return true;
}

static void send(Replay *replay, Runner *runner, Flight *flight, uint32_t bytes) {
    Packet *packet =
        replay->spares ? replay->spares : sim_alloc(replay->machine, 1, sizeof *packet);
    replay->spares = packet->next_spare;
    *packet = (Packet){.thread = runner->thread, .flight = flight, .bytes = bytes};
    int64_t sent = sim_send_packet(packet, runner->clock);
    if (flight->barrier == TL_WRITES_LANDED) runner->barrier_ends[TL_WRITES_SENT] = sent;
    runner->packets_in_flight[flight->barrier]++;
    runner->bytes_in_flight += bytes;
    runner->issued_bytes += bytes;
    appoint(replay, packet->head, runner, packet);
}

static bool pass_transfer(Replay *replay, Runner *runner, Flight *flight) {
    if (runner->clock > replay->now) {
        appoint(replay, runner->clock, runner, NULL);
        return false;
    }
    runner->clock = replay->now;
    uint32_t largest = replay->machine->program->chip->floorplan->packet_bytes;
    while (runner->issued_bytes < flight->bytes) {
        runner->awaits_packet = runner->bytes_in_flight >= (int64_t)PACKETS_IN_FLIGHT * largest;
        if (runner->awaits_packet) return false;
        uint32_t left = flight->bytes - runner->issued_bytes;
        send(replay, runner, flight, left < largest ? left : largest);
    }
    runner->issued_bytes = 0;
    return true;
}

/* False if the thread must stop here for now. */
static bool pass(Replay *replay, Runner *runner, const Step *step) {
    switch (step->kind) {
    case STEP_WORK: runner->clock += step->cycles; return true;
    case STEP_WAIT: return pass_wait(replay, runner, step->after);
    case STEP_BARRIER: return pass_barrier(runner, step->barrier);
    case STEP_TRANSFER:
        return pass_transfer(replay, runner, &runner->thread->timeline.flights.items[step->flight]);
    }
    return false;
}

static void run(Replay *replay, Runner *runner) {
    while (runner->done < runner->thread->timeline.steps.count &&
           pass(replay, runner, next_step(runner))) {
        next_step(runner)->end = runner->clock;
        runner->done++;
    }
    wake_waiters(replay, runner);
}

static void land(Replay *replay, Runner *runner, Packet *packet) {
    Flight *flight = packet->flight;
    int64_t *barrier_end = &runner->barrier_ends[flight->barrier];
    flight->landed_bytes += packet->bytes;
    flight->arrival = replay->now;
    *barrier_end = later(*barrier_end, replay->now + sim_reply_cycles(packet));
    runner->packets_in_flight[flight->barrier]--;
    runner->bytes_in_flight -= packet->bytes;
    packet->next_spare = replay->spares;
    replay->spares = packet;
    if (runner->awaits_packet)
        run(replay, runner);
    else
        wake_waiters(replay, runner);
}

void sim_replay(Machine *machine) {
    Replay replay = {.machine = machine,
                     .runners = sim_alloc(machine, machine->thread_count, sizeof(Runner))};
    for (size_t i = 0; i < machine->thread_count; i++) {
        replay.runners[i].thread = &machine->threads[i];
        appoint(&replay, 0, &replay.runners[i], NULL);
    }
    while (replay.count > 0) {
        Appointment next = take_earliest(&replay);
        replay.now = next.time;
        if (!next.packet) {
            run(&replay, next.runner);
        } else if (next.packet->leg == LEG_ARRIVED) {
            land(&replay, next.runner, next.packet);
        } else {
            sim_advance_packet(next.packet);
            appoint(&replay, next.packet->head, next.runner, next.packet);
        }
    }
    free(replay.heap);

    machine->trace->end = replay.now;
    for (size_t i = 0; i < machine->thread_count; i++) {
        const Runner *runner = &replay.runners[i];
        if (runner->done < runner->thread->timeline.steps.count)
            sim_fail(machine, "internal error: the cycle model could not replay this launch");
        machine->trace->end = later(machine->trace->end, runner->clock);
    }
}
