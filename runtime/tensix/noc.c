/* noc.c: starts transfers between L1 and DRAM, or other cores' L1. landing.c ends them. */
#include "runtime/tensix/noc.h"

enum { ALIGNMENT = 16, MAX_IN_FLIGHT = 1 << 18, MAX_BYTES_IN_FLIGHT = 1 << 30 };

/* Checks that none of this thread's reads, or else none of its writes, is busy with these bytes. */
static void check_overlap(const Thread *thread, uint32_t at, uint32_t bytes, bool reads) {
    const Transfers *list = reads ? &thread->reads : &thread->writes;
    for (size_t i = list->sent; i < list->count; i++) {
        const Transfer *other = &list->items[i];
        if (other->local >= at + bytes || at >= other->local + other->bytes) continue;
        sim_fault(thread, "%s comes before the %s of %s has %s '%s': call %s first",
                  thread->site.call, other->site.call, sim_earlier_line(thread, other->site),
                  reads ? "landed in" : "left", sim_name_at(thread, thread->core, other->local),
                  reads ? "noc_async_read_barrier" : "noc_async_write_barrier");
    }
}

void sim_check_landed(const Thread *thread, uint32_t at, uint32_t bytes) {
    check_overlap(thread, at, bytes, true);
}

void sim_check_sent(const Thread *thread, uint32_t at, uint32_t bytes) {
    check_overlap(thread, at, bytes, false);
}

void sim_check_noc(const Thread *thread, uint32_t noc) {
    if (noc != thread->noc)
        sim_fault(thread, "%s uses NoC %u, but the %s has NoC %u", thread->site.call, noc,
                  sim_role_name(thread->role), thread->noc);
}

static void check_alignment(const Thread *thread, const Transfer *transfer) {
    bool reads_dram = transfer->far.tensor && transfer->kind == TRANSFER_READ;
    uint32_t modulus = reads_dram ? thread->machine->program->chip->dram_read_alignment : ALIGNMENT;
    if (transfer->remote % modulus != transfer->local % modulus)
        sim_fault(
            thread,
            "%s is misaligned: its addresses must be equal modulo %u, but are %u and, in L1, %u",
            thread->site.call, modulus, transfer->remote % modulus, transfer->local % modulus);
}

static void check_semaphore_bytes(const Thread *thread, uint32_t bytes) {
    if (bytes < sizeof(uint32_t) || bytes > SEMAPHORE_BYTES)
        sim_fault(thread, "%s moves %u bytes of a semaphore, which has 4", thread->site.call,
                  bytes);
}

static Transfer prepare(Thread *thread, TransferKind kind, uint32_t local, uint32_t bytes) {
    Transfer transfer = {
        .kind = kind, .site = thread->site, .local = sim_in_window(thread, local), .bytes = bytes};
    if (bytes == 0) sim_fault(thread, "%s of no bytes", thread->site.call);
    if (is_semaphore_address(transfer.local)) {
        sim_semaphore_at(thread, thread->core, transfer.local);
        check_semaphore_bytes(thread, bytes);
    } else {
        sim_check_held(thread, transfer.local, bytes);
    }
    check_overlap(thread, transfer.local, bytes, kind != TRANSFER_READ);
    return transfer;
}

static void start(Thread *thread, Transfer *transfer, bool linked) {
    static const struct {
        tl_barrier barrier;
        EventKind event;
    } kinds[] = {[TRANSFER_READ] = {TL_READS_LANDED, EVENT_READ},
                 [TRANSFER_WRITE] = {TL_WRITES_LANDED, EVENT_WRITE},
                 [TRANSFER_STORE] = {TL_WRITES_LANDED, EVENT_WRITE},
                 [TRANSFER_ADD] = {TL_ATOMICS_LANDED, EVENT_ATOMIC}};
    Machine *machine = thread->machine;
    bool reads = transfer->kind == TRANSFER_READ;
    check_alignment(thread, transfer);
    if (thread->linked.call && transfer->route != thread->linked_route)
        sim_fault(thread, "%s follows the linked %s of %s, so it needs the same destinations",
                  thread->site.call, thread->linked.call, sim_earlier_line(thread, thread->linked));
    thread->linked = linked ? thread->site : (Site){0};
    thread->linked_route = transfer->route;

    transfer->stamp = sim_stamp(thread, (int)kinds[transfer->kind].barrier);
    sim_access_ends(thread, transfer);
    transfer->arrival =
        RECORD(thread, kinds[transfer->kind].event, .bytes = transfer->bytes, .far = transfer->far);
    tl_tensix_stats *stats = &machine->report->stats;
    if (transfer->far.tensor && transfer->far.tensor != machine->program->checks.tensor)
        *(reads ? &stats->dram_read_bytes : &stats->dram_write_bytes) += transfer->bytes;
    if (transfer->kind == TRANSFER_STORE || transfer->kind == TRANSFER_ADD) {
        transfer->clock = sim_copy(machine, thread->clock, sim_clock_bytes(machine));
        thread->flags_in_flight++;
    }

    Transfers *list = reads ? &thread->reads : &thread->writes;
    if (transfer->payload) list->payload_bytes += transfer->bytes;
    if (list->count == MAX_IN_FLIGHT || list->payload_bytes > MAX_BYTES_IN_FLIGHT)
        sim_fault(thread, "%zu transfers have no barrier yet: is this an endless loop?",
                  list->count);
    if (list->count == list->capacity)
        list->items = sim_grow(machine, list->items, &list->capacity, sizeof *list->items);
    list->items[list->count++] = *transfer;
}

void sim_read(Thread *thread, uint64_t from, uint32_t to, uint32_t bytes, uint32_t noc) {
    sim_check_noc(thread, noc);
    Transfer transfer = prepare(thread, TRANSFER_READ, to, bytes);
    sim_find_far_end(thread, &transfer, from, false);
    if (!transfer.far.tensor && is_semaphore_address(transfer.remote))
        check_semaphore_bytes(thread, bytes);
    start(thread, &transfer, false);
    memset(thread->core->l1 + transfer.local, POISON_BYTE, bytes);
}

static void start_write(Thread *thread, Transfer *write, bool linked) {
    write->payload = sim_copy(thread->machine, thread->core->l1 + write->local, write->bytes);
    if (!write->far.tensor && is_semaphore_address(write->remote)) {
        check_semaphore_bytes(thread, write->bytes);
        write->kind = TRANSFER_STORE;
        memcpy(&write->word, write->payload, sizeof write->word);
    }
    if (write->far.tensor && write->far.tensor == thread->machine->program->checks.tensor)
        sim_check_status(thread, write->remote, write->payload, write->bytes);
    start(thread, write, linked);

    Core *cores[MAX_CORES];
    size_t count = write->kind == TRANSFER_WRITE ? sim_far_cores(thread, write, cores) : 0;
    for (size_t i = 0; i < count; i++)
        if (cores[i] != thread->core || write->remote != write->local)
            memset(cores[i]->l1 + write->remote, POISON_BYTE, write->bytes);
}

void sim_write(Thread *thread, uint32_t from, uint64_t to, uint32_t bytes, uint32_t noc) {
    sim_check_noc(thread, noc);
    Transfer transfer = prepare(thread, TRANSFER_WRITE, from, bytes);
    sim_find_far_end(thread, &transfer, to, false);
    start_write(thread, &transfer, false);
}

static void aim_multicast(const Thread *thread, Transfer *transfer, uint64_t to,
                          const tl_multicast *how) {
    sim_find_far_end(thread, transfer, to, true);
    Core *cores[MAX_CORES];
    size_t in_rectangle = sim_far_cores(thread, transfer, cores);
    transfer->skips_sender = true;
    size_t others = sim_far_cores(thread, transfer, cores);
    transfer->skips_sender = !how->loopback;
    if (others == 0) sim_fault(thread, "%s reaches no core but the sender", thread->site.call);
    size_t written = how->loopback ? in_rectangle : others;
    const char *sender = how->loopback ? ", the sender included" : ", since it skips the sender";
    if (how->destinations != written)
        sim_fault(thread, "%s has num_dests = %u, but writes to %zu core%s%s", thread->site.call,
                  how->destinations, written, plural(written), in_rectangle > others ? sender : "");
}

void sim_multicast(Thread *thread, uint32_t from, uint64_t to, uint32_t bytes, tl_multicast how,
                   uint32_t noc) {
    sim_check_noc(thread, noc);
    Transfer transfer = prepare(thread, TRANSFER_WRITE, from, bytes);
    aim_multicast(thread, &transfer, to, &how);
    start_write(thread, &transfer, how.linked);
}

void sim_increment(Thread *thread, uint64_t to, uint32_t amount, const tl_multicast *how,
                   uint32_t noc) {
    sim_check_noc(thread, noc);
    Transfer transfer = {
        .kind = TRANSFER_ADD, .site = thread->site, .bytes = sizeof amount, .word = amount};
    if (how)
        aim_multicast(thread, &transfer, to, how);
    else
        sim_find_far_end(thread, &transfer, to, false);
    if (transfer.far.tensor) sim_fault(thread, "%s cannot add in DRAM", thread->site.call);
    sim_semaphore_at(thread, thread->core, transfer.remote);
    start(thread, &transfer, false);
    thread->unfinished_atomic = thread->site;
}
