/* probe.c: after a deadlock, runs a stuck thread on with calls that never wait and move nothing,
 * to learn which buffers and semaphores it was yet to touch. */
#include "runtime/tensix/noc.h"

static void enter(Thread *thread, const char *file, int line, const char *call) {
    (void)file, (void)line, (void)call;
    thread->machine->progressed = true;
    if (thread->prospects->calls_left-- == 0) sim_abandon(thread);
}

static void note_buffer(const Thread *thread, uint64_t *buffers, uint32_t buffer, Role role) {
    if (buffer < MAX_BUFFERS && (thread->kernel->kind != KERNEL_COMPUTE || thread->role == role))
        *buffers |= UINT64_C(1) << buffer;
}

static void push(Thread *thread, uint32_t buffer, uint32_t pages) {
    (void)pages;
    note_buffer(thread, &thread->prospects->pushes, buffer, ROLE_PACK);
}

static void pop(Thread *thread, uint32_t buffer, uint32_t pages) {
    (void)pages;
    note_buffer(thread, &thread->prospects->pops, buffer, ROLE_UNPACK);
}

static void note_semaphore(const Thread *thread, const Core *core, uint32_t at) {
    if (is_semaphore_address(at))
        thread->prospects->semaphores[core - thread->machine->cores] |=
            (uint16_t)(1U << (at - FIRST_SEMAPHORE_ADDRESS) / SEMAPHORE_BYTES);
}

static void note_flag(const Thread *thread, uint64_t to, bool multicast) {
    Transfer flag = {.bytes = 1};
    sim_find_far_end(thread, &flag, to, multicast);
    Core *cores[MAX_CORES];
    size_t count = sim_far_cores(thread, &flag, cores);
    for (size_t i = 0; i < count; i++) note_semaphore(thread, cores[i], flag.remote);
}

static void write(Thread *thread, uint32_t from, uint64_t to, uint32_t bytes, uint32_t noc) {
    (void)from, (void)bytes, (void)noc;
    note_flag(thread, to, false);
}

static void multicast(Thread *thread, uint32_t from, uint64_t to, uint32_t bytes, tl_multicast how,
                      uint32_t noc) {
    (void)from, (void)bytes, (void)how, (void)noc;
    note_flag(thread, to, true);
}

static void increment(Thread *thread, uint64_t to, uint32_t amount, const tl_multicast *how,
                      uint32_t noc) {
    (void)amount, (void)noc;
    note_flag(thread, to, how != NULL);
}

static void semaphore_set(Thread *thread, uint64_t pointer, uint32_t value) {
    (void)value;
    note_semaphore(thread, thread->core, sim_in_window(thread, pointer));
}

static void ignore(void) {}

void sim_probe(Thread *thread, int64_t calls) {
    tl_engine *engine = &thread->machine->engine;
    engine->enter = enter;
    engine->push = push;
    engine->pop = pop;
    engine->write = write;
    engine->multicast = multicast;
    engine->increment = increment;
    engine->semaphore_set = semaphore_set;
#define IGNORE(call) engine->call = (__typeof__(engine->call))ignore
    IGNORE(print), IGNORE(zone), IGNORE(reserve), IGNORE(wait), IGNORE(read), IGNORE(barrier);
    IGNORE(semaphore_wait), IGNORE(startup), IGNORE(configure), IGNORE(reconfigure);
    IGNORE(fpu_init), IGNORE(fpu), IGNORE(fpu_uninit), IGNORE(sfpu_init), IGNORE(sfpu);
    IGNORE(fail), IGNORE(poll), IGNORE(dst), IGNORE(pack), IGNORE(pack_accumulate),
        IGNORE(widen_dst);
    thread->prospects = sim_alloc(thread->machine, 1, sizeof *thread->prospects);
    thread->prospects->calls_left = calls;
    sim_force(thread);
}
