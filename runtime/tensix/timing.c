/* timing.c: each thread keeps a clock, which a wait advances to when the other side finished. */
#include "runtime/tensix/machine.h"

enum { CALL_CYCLES = 4, ENGINE_BYTES_PER_CYCLE = 64 };
enum { ELEMENTWISE_CYCLES = 8, MATMUL_CYCLES = 16, REDUCE_CYCLES = 98 };
enum { DRAM_LATENCY = 400, L1_LATENCY = 50, REQUEST_CYCLES = 16 };

static int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }

static int64_t fpu_cycles(const tl_fpu *operation, int64_t fidelity) {
    if (operation->op == TL_FPU_MATMUL)
        return MATMUL_CYCLES * fidelity * operation->rows * operation->columns;
    if (is_reduction(operation->op)) return REDUCE_CYCLES;
    return ELEMENTWISE_CYCLES * (operation->op == TL_FPU_MUL ? fidelity : 1);
}

static Moment transfer(Thread *thread, const Event *event, tl_barrier barrier) {
    Timeline *line = &thread->timeline;
    uint32_t cycles = event->bytes / thread->machine->program->chip->link_bytes_per_cycle;
    line->link_free = later(line->link_free, line->clock) + later(cycles, REQUEST_CYCLES);
    int64_t arrival = line->link_free + (event->far.tensor ? DRAM_LATENCY : L1_LATENCY);
    line->arrivals[barrier] = later(line->arrivals[barrier], arrival);
    if (barrier == TL_WRITES_LANDED) line->arrivals[TL_WRITES_SENT] = line->link_free;
    return (Moment){arrival};
}

Moment sim_record(Thread *thread, const Event *event) {
    Timeline *line = &thread->timeline;
    switch (event->kind) {
    case EVENT_CALL: line->clock += CALL_CYCLES; break;
    case EVENT_WAIT: line->clock = later(line->clock, event->after.cycle); break;
    case EVENT_UNPACK:
    case EVENT_PACK: line->clock += event->bytes / ENGINE_BYTES_PER_CYCLE; break;
    case EVENT_FPU: line->clock += fpu_cycles(event->fpu, thread->kernel->config.fidelity); break;
    case EVENT_SFPU: line->clock += event->cycles; break;
    case EVENT_READ: return transfer(thread, event, TL_READS_LANDED);
    case EVENT_WRITE: return transfer(thread, event, TL_WRITES_LANDED);
    case EVENT_ATOMIC: return transfer(thread, event, TL_ATOMICS_LANDED);
    case EVENT_BARRIER: line->clock = later(line->clock, line->arrivals[event->barrier]); break;
    case EVENT_HAND_OVER:
    case EVENT_ZONE_BEGIN:
    case EVENT_ZONE_END: break;
    }
    return (Moment){line->clock};
}

int64_t sim_launch_cycles(Machine *machine, int64_t dram_bytes) {
    int64_t cycles = dram_bytes / machine->program->chip->dram_bytes_per_cycle;
    for (size_t i = 0; i < machine->thread_count; i++) {
        const Timeline *line = &machine->threads[i].timeline;
        cycles = later(cycles, later(line->clock, line->arrivals[TL_WRITES_LANDED]));
    }
    return cycles;
}
