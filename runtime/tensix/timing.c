/* timing.c: turns each thread's events into the steps of a trace, and prices its own work. What
 * depends on other threads, or on the NoC, is left to the replay. */
#include <stdlib.h>

#include "runtime/tensix/costs.h"
#include "runtime/tensix/trace.h"

enum { MAX_STEPS = 1 << 27, FIRST_INDEX_SIZE = 256 };

#define APPEND(machine, list)                                                                  \
    ((list).count == (list).capacity                                                           \
         ? (void)((list).items =                                                               \
                      sim_grow(machine, (list).items, &(list).capacity, sizeof *(list).items)) \
         : (void)0,                                                                            \
     &(list).items[(list).count++])

static bool same_spot(const Spot *a, const Spot *b) {
    return a->line == b->line && a->activity == b->activity && a->file == b->file &&
           a->kernel == b->kernel && a->kernel_line == b->kernel_line && a->role == b->role &&
           a->call == b->call && a->name == b->name;
}

static uint32_t *slot_for(const Trace *trace, const Spot *spot) {
    size_t hash = ((size_t)spot->line * ACTIVITY_COUNT + spot->activity) ^ (uintptr_t)spot->file;
    for (;; hash++) {
        uint32_t *slot = &trace->index[hash & (trace->index_size - 1)];
        if (!*slot || same_spot(&trace->spots[*slot - 1], spot)) return slot;
    }
}

static uint32_t intern(Machine *machine, const Spot *spot) {
    Trace *trace = machine->trace;
    if (2 * trace->spot_count >= trace->index_size) {
        trace->index_size = trace->index_size ? 2 * trace->index_size : FIRST_INDEX_SIZE;
        trace->index = sim_alloc(machine, trace->index_size, sizeof *trace->index);
        for (uint32_t i = 0; i < trace->spot_count; i++) *slot_for(trace, &trace->spots[i]) = i + 1;
    }
    uint32_t *slot = slot_for(trace, spot);
    if (*slot) return *slot - 1;
    if (trace->spot_count == trace->spot_capacity)
        trace->spots = sim_grow(machine, trace->spots, &trace->spot_capacity, sizeof *spot);
    trace->spots[trace->spot_count++] = *spot;
    *slot = (uint32_t)trace->spot_count;
    return *slot - 1;
}

static void add(Thread *thread, Activity activity, const char *name, Step step) {
    Machine *machine = thread->machine;
    Timeline *line = &thread->timeline;
    Spot spot = {.file = thread->site.file,
                 .line = thread->site.line,
                 .kernel = thread->own_site.file,
                 .kernel_line = thread->own_site.line,
                 .role = thread->role,
                 .activity = activity,
                 .call = activity == DOES_SCALAR ? NULL : thread->site.call,
                 .name = name};
    step.spot = intern(machine, &spot);

    if (step.kind == STEP_WORK && line->steps.count > line->sealed) {
        Step *last = &line->steps.items[line->steps.count - 1];
        if (last->kind == STEP_WORK && last->spot == step.spot) {
            last->cycles += step.cycles;
            return;
        }
    }
    if (++machine->trace->step_count > MAX_STEPS)
        sim_fault(thread, "the launch is too long to time, at %d steps: is this an endless loop?",
                  MAX_STEPS);
    *APPEND(machine, line->steps) = step;
}

static void work(Thread *thread, Activity activity, const char *name, int64_t cycles) {
    add(thread, activity, name, (Step){.kind = STEP_WORK, .cycles = cycles});
}

/* The end of the latest step, which later work may then not lengthen. */
static Moment now(Thread *thread) {
    Timeline *line = &thread->timeline;
    line->sealed = line->steps.count;
    return (Moment){(uint32_t)(thread - thread->machine->threads), (uint32_t)line->steps.count};
}

static int64_t take_effort(Thread *thread) {
    tl_effort *effort = &thread->timeline.effort;
    if (effort->may_have_read_results && !does_arithmetic(thread))
        sim_fault(thread, "the kernel reads results, so the arithmetic cannot be skipped");
    uint64_t cycles = effort->blocks * BLOCK_CYCLES + effort->loads * L1_LOAD_CYCLES +
                      effort->stores * L1_STORE_CYCLES;
    *effort = (tl_effort){0};
    return (int64_t)cycles;
}

static int64_t move_cycles(uint32_t bytes) {
    int64_t cycles = bytes / ENGINE_BYTES_PER_CYCLE;
    return cycles > MIN_MOVE_CYCLES ? cycles : MIN_MOVE_CYCLES;
}

/* To accumulate, the packer reads the page as well. */
static int64_t pack_cycles(const Thread *thread, uint32_t bytes) {
    return PACK_START_CYCLES + move_cycles(bytes) * (thread->engines.pack_accumulates ? 2 : 1);
}

static int64_t matrix_cycles(const tl_fpu *operation, int64_t fidelity) {
    if (operation->op == TL_FPU_MATMUL)
        return (MATMUL_START_CYCLES + MATMUL_PASS_CYCLES * fidelity) * operation->rows *
               operation->columns;
    if (is_reduction(operation->op)) return REDUCE_CYCLES;
    return ELEMENTWISE_START_CYCLES +
           ELEMENTWISE_PASS_CYCLES * (operation->op == TL_FPU_MUL ? fidelity : 1);
}

static int64_t vector_cycles(const Event *event) {
    return event->approximate ? event->cycles * APPROXIMATE_PERCENT / 100 : event->cycles;
}

static Moment transfer(Thread *thread, const Event *event, tl_barrier barrier) {
    Timeline *line = &thread->timeline;
    const char *name = event->far.tensor ? event->far.tensor->name : NULL;
    Step step = {.kind = STEP_TRANSFER, .flight = (uint32_t)line->flights.count};
    *APPEND(thread->machine, line->flights) =
        (Flight){.far = event->far, .bytes = event->bytes, .barrier = barrier};
    if (barrier != TL_ATOMICS_LANDED)
        line->latest_tensors[barrier == TL_READS_LANDED] = event->far.tensor;
    work(thread, DOES_ISSUE, name, ISSUE_CYCLES);
    add(thread, barrier == TL_READS_LANDED ? DOES_READS : DOES_WRITES, name, step);
    return now(thread);
}

/* It goes by the name of the latest transfer's tensor. */
static void wait_at_barrier(Thread *thread, tl_barrier barrier) {
    bool reads = barrier == TL_READS_LANDED;
    const Value *tensor = thread->timeline.latest_tensors[reads];
    add(thread, reads ? DOES_READS : DOES_WRITES, tensor ? tensor->name : NULL,
        (Step){.kind = STEP_BARRIER, .barrier = barrier});
}

static void wait(Thread *thread, const Event *event) {
    static const Activity activities[] = {
        [WAIT_FREE_PAGES] = DOES_FREE_PAGES,    [WAIT_FULL_PAGES] = DOES_FULL_PAGES,
        [WAIT_SEMAPHORE] = DOES_SEMAPHORE,      [WAIT_FREE_DST] = DOES_FREE_DST,
        [WAIT_FULL_DST] = DOES_FULL_DST,        [WAIT_FREE_SOURCES] = DOES_FREE_SOURCES,
        [WAIT_FULL_SOURCES] = DOES_FULL_SOURCES};
    if (event->after.steps > 0)
        add(thread, activities[event->wait], event->name,
            (Step){.kind = STEP_WAIT, .after = event->after});
}

Moment sim_record(Thread *thread, const Event *event) {
    if (!thread->machine->trace) return (Moment){0};
    bool computes = thread->kernel->kind == KERNEL_COMPUTE;
    switch (event->kind) {
    case EVENT_CALL:
        /* Each compute thread is compiled without the others' calls, and its own are only issued
         * to an engine, while that is still busy. */
        if (!computes) work(thread, DOES_SCALAR, NULL, CALL_CYCLES + take_effort(thread));
        break;
    case EVENT_HAND_OVER: work(thread, DOES_SCALAR, NULL, HAND_OVER_CYCLES); return now(thread);
    case EVENT_SOURCES_DONE: return now(thread);
    case EVENT_WAIT: wait(thread, event); break;
    case EVENT_SETUP: work(thread, DOES_SETUP, NULL, SETUP_CYCLES); break;
    case EVENT_UNPACK: work(thread, DOES_UNPACK, NULL, move_cycles(event->bytes)); break;
    case EVENT_PACK: work(thread, DOES_PACK, event->name, pack_cycles(thread, event->bytes)); break;
    case EVENT_FPU:
        work(thread, DOES_MATRIX, NULL, matrix_cycles(event->fpu, thread->kernel->config.fidelity));
        break;
    case EVENT_SFPU: work(thread, DOES_VECTOR, NULL, vector_cycles(event)); break;
    case EVENT_READ: return transfer(thread, event, TL_READS_LANDED);
    case EVENT_WRITE: return transfer(thread, event, TL_WRITES_LANDED);
    case EVENT_ATOMIC: return transfer(thread, event, TL_ATOMICS_LANDED);
    case EVENT_BARRIER: wait_at_barrier(thread, event->barrier); break;
    case EVENT_ZONE_BEGIN:
    case EVENT_ZONE_END:
        *APPEND(thread->machine, thread->timeline.marks) =
            (Mark){event->name, now(thread).steps, event->kind == EVENT_ZONE_END};
        break;
    }
    return (Moment){0};
}

void sim_start_timing(Machine *machine) {
    machine->trace = machine->call->timed ? sim_alloc(machine, 1, sizeof(Trace)) : NULL;
}

int64_t sim_finish_timing(Machine *machine) {
    if (!machine->trace) return 0;
    for (Thread *thread = machine->threads; thread < machine->threads + machine->thread_count;
         thread++)
        if (thread->kernel->kind != KERNEL_COMPUTE && thread->site.file)
            work(thread, DOES_SCALAR, NULL, take_effort(thread));
    sim_replay(machine);
    if (machine->call->profile) sim_profile_launch(machine);
    for (size_t i = 0; i < machine->thread_count; i++) {
        Timeline *line = &machine->threads[i].timeline;
        free(line->steps.items);
        free(line->flights.items);
        free(line->marks.items);
    }
    free(machine->trace->spots);
    return LAUNCH_CYCLES + machine->trace->end;
}
