/* launch.c: sets up the cores of each launch, and clears them away. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/tensix/machine.h"

#define FIRST_WINDOW_TRIED 0x10000000U
#define WINDOWS_END 0x80000000U

static void *present(const Machine *machine, void *memory) {
    if (!memory) sim_run_out_of_memory(machine);
    return memory;
}

void *sim_alloc(Machine *machine, size_t count, size_t size) {
    return present(machine, sim_pool_alloc(&machine->pool, count, size));
}

void *sim_grow(const Machine *machine, void *items, size_t *capacity, size_t size) {
    *capacity = 2 * *capacity + 1;
    return present(machine, realloc(items, *capacity * size));
}

void *sim_copy(const Machine *machine, const void *data, size_t bytes) {
    return memcpy(present(machine, malloc(bytes)), data, bytes);
}

const char *sim_text(Machine *machine, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = sim_alloc(machine, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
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

static void open_memory(const Machine *machine, uint8_t *start, size_t bytes) {
    if (bytes > 0 && mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0)
        sim_run_out_of_memory(machine);
    memset(start, POISON_BYTE, bytes);
}

static void set_up_core(Machine *machine, size_t place) {
    const Launch *launch = machine->launch;
    Core *core = &machine->cores[place];
    core->at = launch->cores.cores[place];
    core->l1 = machine->windows + place * L1_WINDOW;
    machine->grid[core->at.y][core->at.x] = core;
    open_memory(machine, core->l1 + FIRST_BUFFER_ADDRESS, launch->l1_bytes);
    for (size_t i = 0; i < MAX_BUFFERS; i++) {
        const Buffer *buffer = &launch->buffers[i];
        if (!buffer->name) continue;
        core->queues[i] = (Queue){.buffer = buffer,
                                  .address = FIRST_BUFFER_ADDRESS + buffer->offset,
                                  .page_bytes = buffer->format->tile_bytes,
                                  .states = sim_alloc(machine, buffer->pages, sizeof(PageState)),
                                  .batons = sim_alloc(machine, buffer->pages, sizeof(Baton))};
    }

    uint8_t *words = core->l1 + FIRST_SEMAPHORE_ADDRESS;
    open_memory(machine, words, launch->semaphore_count * SEMAPHORE_BYTES);
    for (size_t i = 0; i < launch->semaphore_count; i++) {
        core->semaphores[i] = (Semaphore){.name = launch->semaphores[i].name,
                                          .word = (uint32_t *)(words + i * SEMAPHORE_BYTES),
                                          .settled = launch->semaphores[i].initial,
                                          .settled_clock = sim_new_clock(machine)};
        *core->semaphores[i].word = launch->semaphores[i].initial;
    }
}

static void place_kernel(Machine *machine, const Kernel *kernel) {
    static const KernelKind kinds[] = {[ROLE_READER] = KERNEL_READER,
                                       [ROLE_UNPACK] = KERNEL_COMPUTE,
                                       [ROLE_MATH] = KERNEL_COMPUTE,
                                       [ROLE_PACK] = KERNEL_COMPUTE,
                                       [ROLE_WRITER] = KERNEL_WRITER};
    Image *image = sim_load(machine, kernel);
    for (size_t place = 0; place < kernel->cores.count; place++) {
        Coordinate at = kernel->cores.cores[place];
        Core *core = machine->grid[at.y][at.x];
        for (Role role = 0; role < ROLES; role++) {
            if (kinds[role] != kernel->kind) continue;
            Thread *thread = core->threads[role] = &machine->threads[machine->thread_count++];
            *thread = (Thread){.machine = machine,
                               .core = core,
                               .role = role,
                               .noc = kernel->noc,
                               .kernel = kernel,
                               .place = place,
                               .image = image,
                               .clock = sim_new_clock(machine)};
            sim_start(thread);
        }
    }
}

static void set_up(Machine *machine, const Launch *launch) {
    size_t cores = launch->cores.count;
    machine->launch = launch;
    machine->cores = sim_alloc(machine, cores, sizeof *machine->cores);
    machine->threads = sim_alloc(machine, cores * ROLES, sizeof *machine->threads);
    machine->thread_count = 0;
    machine->calls = 0;
    machine->dram_accesses =
        (Accesses **)sim_alloc(machine, machine->program->value_count, sizeof(Accesses *));
    machine->citations = NULL;
    memset((void *)machine->grid, 0, sizeof machine->grid);
    for (size_t i = 0; i < cores; i++) set_up_core(machine, i);
    for (size_t i = 0; i < launch->kernel_count; i++) place_kernel(machine, &launch->kernels[i]);
}

static void tear_down(Machine *machine) {
    for (size_t i = 0; i < machine->thread_count; i++) sim_dispose(&machine->threads[i]);
    for (Core *core = machine->cores; core < machine->cores + machine->launch->cores.count;
         core++) {
        free(core->accesses.items);
        for (size_t i = 0; i < machine->launch->semaphore_count; i++)
            sim_release_semaphore(machine, &core->semaphores[i]);
    }
    for (size_t i = 0; i < machine->program->value_count; i++)
        for (int64_t page = 0;
             machine->dram_accesses[i] && page < machine->program->values[i].pages; page++)
            free(machine->dram_accesses[i][page].items);
    mprotect(machine->windows, all_windows_bytes(machine), PROT_NONE);
    sim_pool_free(&machine->pool);
}

static void run_launch(Machine *machine, const Launch *launch) {
    tl_tensix_stats *stats = &machine->report->stats;
    set_up(machine, launch);
    sim_start_timing(machine);
    sim_run_threads(machine);
    for (size_t i = 0; i < machine->thread_count; i++)
        if (!machine->threads[i].finished) sim_deadlock(machine);
    for (size_t i = 0; i < launch->cores.count; i++) sim_finish_queues(&machine->cores[i]);

    stats->cycles += sim_finish_timing(machine);
    stats->launches++;
    if (stats->cores < (int64_t)launch->cores.count) stats->cores = (int64_t)launch->cores.count;
    tear_down(machine);
}

void sim_run_launches(Machine *machine) {
    const Program *program = machine->program;
    for (const Value *scratch = program->values + program->signature.count;
         scratch < program->values + program->value_count; scratch++)
        if (scratch != program->checks.tensor)
            machine->report->stats.scratch_bytes += scratch->pages * scratch->format->tile_bytes;
    if (machine->call->profile) sim_start_profile(machine);
    machine->windows = reserve_windows(machine);
    sim_watch_results(machine);
    machine->random = machine->call->options->seed;
    for (size_t i = 0; i < program->launch_count; i++) run_launch(machine, &program->launches[i]);
    sim_check_results(machine);
}
