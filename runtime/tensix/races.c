/* races.c: holds each access to L1 or DRAM against the earlier ones, and explains a race. */
#include "runtime/tensix/noc.h"

static const char *barrier_for(Stamp stamp) {
    static const char *const names[] = {[TL_READS_LANDED] = "noc_async_read_barrier",
                                        [TL_WRITES_SENT] = "noc_async_writes_flushed",
                                        [TL_WRITES_LANDED] = "noc_async_write_barrier",
                                        [TL_ATOMICS_LANDED] = "noc_async_atomic_barrier"};
    return names[stamp.kind];
}

static _Noreturn void report_race(const Thread *thread, const Access *other, const char *place,
                                  const char *danger) {
    Machine *machine = thread->machine;
    const Thread *rival = other->done.thread;
    if (rival == thread && other->done.kind != AT_ONCE)
        danger = sim_text(machine, "call %s between them", barrier_for(other->done));
    sim_fault(thread, "%s races for %s with the %s at %s, in the %s of core (%u, %u): %s",
              thread->site.call, place, other->site.call, sim_place(machine, other->site),
              sim_role_name(rival->role), rival->core->at.x, rival->core->at.y, danger);
}

static const char *semaphore_danger(const Access *earlier, const Access *later) {
    if (earlier->mode == ACCESS_READ || later->mode == ACCESS_READ)
        return "the value may change before it has been seen or sent";
    return "a set is a plain store, which may undo the other change or be undone";
}

static const char *buffer_danger(const Core *core, const Access *earlier, const Access *later) {
    if (earlier->done.kind == AT_ONCE && later->mode == ACCESS_WRITE)
        return "the data may arrive before the receiver has reserved its space";
    if (earlier->mode == ACCESS_WRITE && earlier->done.thread->core != core)
        return "the data may not have landed, since a flag can overtake data that takes another "
               "route unless a write barrier stands between them";
    return "no barrier and semaphore put one before the other";
}

const char *sim_name_at(const Thread *thread, Core *core, uint32_t at) {
    if (is_semaphore_address(at)) return sim_semaphore_at(thread, core, at)->name;
    return sim_queue_holding(thread, core, at, 1)->buffer->name;
}

void sim_check_l1(const Thread *thread, Core *core, const Access *access) {
    const Access *other = sim_find_race(thread, &core->accesses, access);
    if (!other) return;
    bool semaphore = is_semaphore_address(access->at);
    const char *name = sim_name_at(thread, core, access->at);
    report_race(thread, other,
                sim_text(thread->machine, "'%s' on core (%u, %u)", name, core->at.x, core->at.y),
                semaphore ? semaphore_danger(other, access) : buffer_danger(core, other, access));
}

void sim_access_l1(const Thread *thread, Core *core, const Access *access) {
    sim_check_l1(thread, core, access);
    sim_log_access(thread, &core->accesses, access);
}

static void access_dram(const Thread *thread, const Transfer *transfer, Access access) {
    Machine *machine = thread->machine;
    const Value *tensor = transfer->far.tensor;
    if (tensor->role == TL_INPUT) {
        if (access.mode == ACCESS_READ) return;
        sim_fault(thread, "%s writes to '%s', which is an input", thread->site.call, tensor->name);
    }
    size_t index = (size_t)(tensor - machine->program->values);
    Accesses **logs = &machine->dram_accesses[index];
    if (!*logs) *logs = sim_alloc(machine, (size_t)tensor->pages, sizeof **logs);

    uint32_t page_bytes = tensor->format->tile_bytes;
    uint32_t last_slot = (access.at + access.bytes - 1) / page_bytes;
    for (uint32_t slot = access.at / page_bytes; slot <= last_slot; slot++) {
        size_t page = (size_t)slot * machine->program->chip->banks + transfer->far.bank;
        const Access *other = sim_find_race(thread, &(*logs)[page], &access);
        if (other)
            report_race(thread, other, sim_text(machine, "page %zu of '%s'", page, tensor->name),
                        "no barrier and semaphore put one before the other");
        sim_log_access(thread, &(*logs)[page], &access);
        if (access.mode == ACCESS_WRITE)
            sim_note_write(thread, tensor, page,
                           sim_name_at(thread, thread->core, transfer->local));
    }
}

static void access_core(const Thread *thread, Core *core, const Transfer *transfer, Access access) {
    if (is_semaphore_address(access.at)) {
        sim_semaphore_at(thread, core, access.at);
    } else if (core == thread->core &&
               (access.mode == ACCESS_READ || access.at == transfer->local)) {
        sim_queue_holding(thread, core, access.at, access.bytes);
    } else {
        access.unreserved = !sim_check_visit(thread, core, &access);
    }
    /* A loopback onto its own source changes nothing there. */
    if (core != thread->core || transfer->remote != transfer->local)
        sim_access_l1(thread, core, &access);
}

void sim_access_ends(Thread *thread, const Transfer *transfer) {
    bool reads = transfer->kind == TRANSFER_READ;
    Access near = {
        .at = transfer->local,
        .bytes = transfer->bytes,
        .mode = reads ? ACCESS_WRITE : ACCESS_READ,
        .done = {thread, reads ? TL_READS_LANDED : TL_WRITES_SENT, transfer->stamp.number},
        .site = transfer->site};
    if (transfer->kind != TRANSFER_ADD) sim_access_l1(thread, thread->core, &near);
    if (reads_zeros(transfer)) return;

    AccessMode change = transfer->kind == TRANSFER_ADD ? ACCESS_ADD : ACCESS_WRITE;
    Access far = {.at = transfer->remote,
                  .bytes = transfer->bytes,
                  .mode = reads ? ACCESS_READ : change,
                  .route = reads ? 0 : transfer->route,
                  .done = transfer->stamp,
                  .site = transfer->site};
    if (transfer->far.tensor) access_dram(thread, transfer, far);
    Core *cores[MAX_CORES];
    size_t count = sim_far_cores(thread, transfer, cores);
    for (size_t i = 0; i < count; i++) access_core(thread, cores[i], transfer, far);
}
