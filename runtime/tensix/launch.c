/* launch.c: sets up the cores of each launch, and takes turns among their threads. */
#include <sys/mman.h>

#include "runtime/tensix/machine.h"

#define FIRST_WINDOW_TRIED 0x10000000U
#define WINDOWS_END 0x80000000U

void *sim_alloc(Machine *machine, size_t count, size_t size) {
    void *memory = sim_pool_alloc(&machine->pool, count, size);
    if (!memory) sim_fail(machine, "the simulator is out of memory");
    return memory;
}

static size_t all_windows_bytes(const Machine *machine) {
    Coordinate grid = machine->program->chip->grid;
    return (size_t)grid.x * grid.y * L1_WINDOW;
}

static uint8_t *reserve_windows(const Machine *machine) {
    size_t size = all_windows_bytes(machine);
    for (uintptr_t at = FIRST_WINDOW_TRIED; at + size <= WINDOWS_END; at += size) {
        void *wanted = (void *)at; /* NOLINT(performance-no-int-to-ptr) */
        void *given = mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (given == wanted) return given;
        if (given != MAP_FAILED) munmap(given, size);
    }
    sim_fail(machine, "this process has no free addresses below 2 GiB for the cores' L1");
}

static void set_up_core(Machine *machine, size_t place) {
    const Launch *launch = machine->launch;
    Core *core = &machine->cores[place];
    core->at = launch->cores.cores[place];
    core->l1 = machine->windows + place * L1_WINDOW;
    if (mprotect(core->l1 + FIRST_BUFFER_ADDRESS, launch->l1_bytes, PROT_READ | PROT_WRITE) != 0)
        sim_fail(machine, "the simulator is out of memory");
    memset(core->l1 + FIRST_BUFFER_ADDRESS, POISON_BYTE, launch->l1_bytes);

    for (size_t i = 0; i < MAX_BUFFERS; i++) {
        const Buffer *buffer = &launch->buffers[i];
        if (!buffer->name) continue;
        core->queues[i] = (Queue){.buffer = buffer,
                                  .address = FIRST_BUFFER_ADDRESS + buffer->offset,
                                  .page_bytes = tile_bytes(buffer->format),
                                  .times = sim_alloc(machine, buffer->pages, sizeof(int64_t))};
    }
}

static Core *core_at(const Machine *machine, Coordinate at) {
    Core *core = machine->cores;
    while (core->at.x != at.x || core->at.y != at.y) core++;
    return core;
}

static void place_kernel(Machine *machine, const Kernel *kernel) {
    static const KernelKind kinds[] = {[ROLE_READER] = KERNEL_READER,
                                       [ROLE_UNPACK] = KERNEL_COMPUTE,
                                       [ROLE_MATH] = KERNEL_COMPUTE,
                                       [ROLE_PACK] = KERNEL_COMPUTE,
                                       [ROLE_WRITER] = KERNEL_WRITER};
    Image *image = sim_load(machine, kernel);
    for (size_t place = 0; place < kernel->cores.count; place++) {
        Core *core = core_at(machine, kernel->cores.cores[place]);
        for (Role role = 0; role < ROLES; role++) {
            if (kinds[role] != kernel->kind) continue;
            Thread *thread = core->threads[role] = sim_alloc(machine, 1, sizeof *thread);
            *thread = (Thread){.machine = machine,
                               .core = core,
                               .role = role,
                               .kernel = kernel,
                               .place = place,
                               .image = image};
            sim_start(thread);
        }
    }
}

static bool take_turns(const Core *core) {
    bool moved = false;
    for (Role role = 0; role < ROLES; role++)
        if (core->threads[role]) moved |= sim_resume(core->threads[role]);
    return moved;
}

/* A core runs for as long as it can, which keeps its memory in the host's cache. */
static void run_until_still(const Machine *machine) {
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 0; i < machine->launch->cores.count; i++)
            while (take_turns(&machine->cores[i])) moved = true;
    }
}

/* Returns the time at which the last thread ended. */
static int64_t end_threads(const Machine *machine) {
    int64_t last = 0;
    for (size_t i = 0; i < machine->launch->cores.count; i++) {
        for (Role role = 0; role < ROLES; role++) {
            Thread *thread = machine->cores[i].threads[role];
            if (!thread) continue;
            if (!thread->finished) sim_deadlock(machine);
            if (thread->clock > last) last = thread->clock;
            sim_dispose(thread);
        }
    }
    return last;
}

static void run_launch(Machine *machine, const Launch *launch) {
    tl_tensix_stats *stats = &machine->report->stats;
    int64_t earlier_traffic = stats->dram_read_bytes + stats->dram_write_bytes;
    machine->launch = launch;
    machine->cores = sim_alloc(machine, launch->cores.count, sizeof *machine->cores);
    for (size_t i = 0; i < launch->cores.count; i++) set_up_core(machine, i);
    for (size_t i = 0; i < launch->kernel_count; i++) place_kernel(machine, &launch->kernels[i]);
    run_until_still(machine);

    int64_t thread_cycles = end_threads(machine);
    int64_t traffic = stats->dram_read_bytes + stats->dram_write_bytes - earlier_traffic;
    int64_t dram_cycles = traffic / machine->program->chip->dram_bytes_per_cycle;
    stats->cycles += thread_cycles > dram_cycles ? thread_cycles : dram_cycles;
    stats->launches++;
    if (stats->cores < (int64_t)launch->cores.count) stats->cores = (int64_t)launch->cores.count;

    mprotect(machine->windows, all_windows_bytes(machine), PROT_NONE);
    sim_pool_free(&machine->pool);
}

void sim_run_launches(Machine *machine) {
    const Program *program = machine->program;
    for (size_t i = (size_t)program->signature.count; i < program->value_count; i++)
        machine->report->stats.scratch_bytes +=
            program->values[i].pages * tile_bytes(program->values[i].format);
    machine->windows = reserve_windows(machine);
    for (size_t i = 0; i < program->launch_count; i++) {
        machine->progressed = true;
        run_launch(machine, &program->launches[i]);
    }
}
