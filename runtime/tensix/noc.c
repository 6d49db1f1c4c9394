/* noc.c: transfers between L1 and DRAM, or another L1. Each lands as late as it may: at its
 * barrier. */
#include <inttypes.h>
#include <stdlib.h>

#include "runtime/tensix/machine.h"

/* A NoC address is a node above a 36-bit offset. */
enum { NODE_SHIFT = 36, FIRST_BANK_NODE = 0x1000, FIRST_CORE_NODE = 0x2000 };
enum { ALIGNMENT = 16, DRAM_LATENCY = 400, L1_LATENCY = 50, REQUEST_CYCLES = 16 };
enum { MAX_IN_FLIGHT = 1 << 18 };

static uint64_t noc_address(uint64_t node, uint64_t offset) { return node << NODE_SHIFT | offset; }

uint64_t sim_page_address(Thread *thread, uint32_t base, uint32_t page_bytes, uint32_t page) {
    const Program *program = thread->machine->program;
    const Value *tensor = program->values;
    const Value *end = tensor + program->value_count;
    while (tensor < end && (tensor->rank == 0 || tensor->address != base)) tensor++;
    if (tensor == end) sim_fault(thread, "0x%x is not the address of a tensor", base);
    if (page_bytes != tile_bytes(tensor->format))
        sim_fault(thread, "the pages of '%s' have %u bytes, not %u", tensor->name,
                  tile_bytes(tensor->format), page_bytes);
    if (page >= tensor->pages)
        sim_fault(thread, "page %u is out of range: '%s' has %" PRId64, page, tensor->name,
                  tensor->pages);
    uint32_t banks = program->chip->banks;
    return noc_address(FIRST_BANK_NODE + page % banks,
                       base + (uint64_t)(page / banks) * page_bytes);
}

/* Takes an address as this core's kernels see it, or a constant such as MEM_ZEROS_BASE. */
static uint32_t in_window(const Thread *thread, uint32_t address) {
    uint32_t offset = address - (uint32_t)(uintptr_t)thread->core->l1;
    if (address >= L1_WINDOW && offset >= L1_WINDOW)
        sim_fault(thread, "%s is given 0x%x, which is not an address in L1", thread->site.call,
                  address);
    return address % L1_WINDOW;
}

static uint64_t address_on(const Thread *thread, const Core *core, uint32_t address) {
    return noc_address(FIRST_CORE_NODE + (uint64_t)(core - thread->machine->cores),
                       in_window(thread, address));
}

uint64_t sim_local_address(Thread *thread, uint32_t address) {
    return address_on(thread, thread->core, address);
}

uint64_t sim_core_address(Thread *thread, uint32_t x, uint32_t y, uint32_t address) {
    const Machine *machine = thread->machine;
    for (size_t i = 0; i < machine->launch->cores.count; i++) {
        Coordinate at = machine->program->chip->virtual_coordinate(machine->cores[i].at);
        if (at.x == x && at.y == y) return address_on(thread, &machine->cores[i], address);
    }
    sim_fault(thread, "no core of the launch has the virtual coordinate (%u, %u)", x, y);
}

static uint8_t *in_dram(const Thread *thread, const Transfer *transfer, uint64_t bank,
                        uint64_t at) {
    const Machine *machine = thread->machine;
    const Program *program = machine->program;
    for (size_t i = 0; i < program->value_count; i++) {
        const Value *tensor = &program->values[i];
        uint64_t offset = at - tensor->address;
        if (offset >= (uint64_t)tensor->bank_bytes) continue;
        uint64_t last_slot = (offset + transfer->bytes - 1) / tile_bytes(tensor->format);
        if (last_slot * program->chip->banks + bank >= (uint64_t)tensor->pages)
            sim_fault(thread, "%s of %u bytes runs past the end of '%s'", thread->site.call,
                      transfer->bytes, tensor->name);
        if (!transfer->is_read && tensor->role == TL_INPUT)
            sim_fault(thread, "%s writes to '%s', which is an input", thread->site.call,
                      tensor->name);
        return machine->call->bindings[i].banks + bank * (uint64_t)tensor->bank_bytes + offset;
    }
    sim_fault(thread, "%s uses a DRAM address that is in no tensor", thread->site.call);
}

static uint8_t *in_l1(const Thread *thread, const Transfer *transfer, const Core *core,
                      uint32_t at) {
    static uint8_t zeros[TL_ZEROS_SIZE]; /* only ever read */
    if (transfer->is_read && at >= TL_ZEROS_BASE &&
        (uint64_t)at + transfer->bytes <= TL_ZEROS_BASE + TL_ZEROS_SIZE)
        return zeros;
    sim_queue_holding(thread, core, at, transfer->bytes);
    return core->l1 + at;
}

/* Checks that none of this thread's reads, or else none of its writes, is busy with these bytes. */
static void check_overlap(const Thread *thread, uint32_t at, uint32_t bytes, bool reads) {
    const Transfers *list = reads ? &thread->reads : &thread->writes;
    for (size_t i = list->sent; i < list->count; i++) {
        const Transfer *other = &list->items[i];
        if (other->local >= at + bytes || at >= other->local + other->bytes) continue;
        sim_fault(thread, "%s comes before the %s of line %d has %s '%s': call %s first",
                  thread->site.call, other->site.call, other->site.line,
                  other->is_read ? "landed in" : "left",
                  sim_queue_holding(thread, thread->core, other->local, 1)->buffer->name,
                  other->is_read ? "noc_async_read_barrier" : "noc_async_write_barrier");
    }
}

void sim_check_settled(const Thread *thread, uint32_t at, uint32_t bytes) {
    check_overlap(thread, at, bytes, true);
    check_overlap(thread, at, bytes, false);
}

static void check_noc(const Thread *thread, uint32_t noc) {
    uint32_t own = thread->role == ROLE_WRITER;
    if (noc != own)
        sim_fault(thread, "%s uses NoC %u, but the %s has NoC %u", thread->site.call, noc,
                  sim_role_name(thread->role), own);
}

static void check_alignment(const Thread *thread, uint64_t remote, uint32_t local,
                            uint32_t modulus) {
    if (remote % modulus != local % modulus)
        sim_fault(
            thread,
            "%s is misaligned: its addresses must be equal modulo %u, but are %u and, in L1, %u",
            thread->site.call, modulus, (uint32_t)(remote % modulus), local % modulus);
}

static void add_transfer(const Thread *thread, Transfers *list, const Transfer *transfer) {
    if (list->count == MAX_IN_FLIGHT)
        sim_fault(thread, "%d transfers have no barrier yet: is this an endless loop?",
                  MAX_IN_FLIGHT);
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        Transfer *grown = realloc(list->items, list->capacity * sizeof *grown);
        if (!grown) sim_fail(thread->machine, "the simulator is out of memory");
        list->items = grown;
    }
    list->items[list->count++] = *transfer;
}

static Transfer prepare(Thread *thread, bool is_read, uint32_t local, uint64_t remote,
                        uint32_t bytes) {
    const Machine *machine = thread->machine;
    const Chip *chip = machine->program->chip;
    Transfer transfer = {.site = thread->site,
                         .is_read = is_read,
                         .local = in_window(thread, local),
                         .bytes = bytes};
    if (bytes == 0) sim_fault(thread, "%s of no bytes", thread->site.call);
    sim_check_held(thread, transfer.local, bytes);

    uint64_t bank = (remote >> NODE_SHIFT) - FIRST_BANK_NODE;
    uint64_t core = (remote >> NODE_SHIFT) - FIRST_CORE_NODE;
    uint64_t offset = remote - (remote >> NODE_SHIFT << NODE_SHIFT);
    bool dram = bank < chip->banks;
    if (dram) {
        tl_tensix_stats *stats = &machine->report->stats;
        transfer.remote = in_dram(thread, &transfer, bank, offset);
        *(is_read ? &stats->dram_read_bytes : &stats->dram_write_bytes) += bytes;
    } else if (core < machine->launch->cores.count && offset < L1_WINDOW) {
        transfer.remote = in_l1(thread, &transfer, &machine->cores[core], (uint32_t)offset);
        if (is_read && &machine->cores[core] == thread->core)
            check_overlap(thread, (uint32_t)offset, bytes, true);
    } else {
        sim_fault(thread, "%s is given 0x%" PRIx64 ", which get_noc_addr did not make",
                  thread->site.call, remote);
    }
    check_alignment(thread, offset, transfer.local,
                    dram && is_read ? chip->dram_read_alignment : ALIGNMENT);

    int64_t start = thread->link_free > thread->clock ? thread->link_free : thread->clock;
    uint32_t cycles = bytes / chip->link_bytes_per_cycle;
    thread->link_free = start + (cycles > REQUEST_CYCLES ? cycles : REQUEST_CYCLES);
    transfer.arrival = thread->link_free + (dram ? DRAM_LATENCY : L1_LATENCY);
    return transfer;
}

void sim_read(Thread *thread, uint64_t from, uint32_t to, uint32_t bytes, uint32_t noc) {
    check_noc(thread, noc);
    Transfer transfer = prepare(thread, true, to, from, bytes);
    check_overlap(thread, transfer.local, bytes, false);
    memset(thread->core->l1 + transfer.local, POISON_BYTE, bytes);
    add_transfer(thread, &thread->reads, &transfer);
}

void sim_write(Thread *thread, uint32_t from, uint64_t to, uint32_t bytes, uint32_t noc) {
    check_noc(thread, noc);
    Transfer transfer = prepare(thread, false, from, to, bytes);
    check_overlap(thread, transfer.local, bytes, true);
    transfer.payload = malloc(bytes);
    if (!transfer.payload) sim_fail(thread->machine, "the simulator is out of memory");
    memcpy(transfer.payload, thread->core->l1 + transfer.local, bytes);
    add_transfer(thread, &thread->writes, &transfer);
}

static void land_reads(Thread *thread) {
    for (size_t i = 0; i < thread->reads.count; i++) {
        const Transfer *read = &thread->reads.items[i];
        memmove(thread->core->l1 + read->local, read->remote, read->bytes);
        advance_to(thread, read->arrival);
    }
    thread->reads.count = 0;
}

static void send_writes(Thread *thread) {
    Transfers *writes = &thread->writes;
    for (; writes->sent < writes->count; writes->sent++) {
        const Transfer *write = &writes->items[writes->sent];
        if (memcmp(write->payload, thread->core->l1 + write->local, write->bytes) == 0) continue;
        thread->site = write->site;
        sim_fault(thread, "the source of this %s changed before its barrier", write->site.call);
    }
    advance_to(thread, thread->link_free);
}

static void land_writes(Thread *thread) {
    for (size_t i = 0; i < thread->writes.count; i++) {
        const Transfer *write = &thread->writes.items[i];
        memcpy(write->remote, write->payload, write->bytes);
        free(write->payload);
        advance_to(thread, write->arrival);
    }
    thread->writes.count = thread->writes.sent = 0;
}

void sim_barrier(Thread *thread, tl_barrier barrier, uint32_t noc) {
    check_noc(thread, noc);
    if (barrier == TL_READS_LANDED)
        land_reads(thread);
    else
        send_writes(thread);
    if (barrier == TL_WRITES_LANDED) land_writes(thread);
}

static void check_finished(Thread *thread, const Transfers *list) {
    if (list->sent == list->count) return;
    thread->site = list->items[list->sent].site;
    sim_fault(thread, "the kernel returned without a barrier for this %s", thread->site.call);
}

void sim_finish_transfers(Thread *thread) {
    check_finished(thread, &thread->reads);
    check_finished(thread, &thread->writes);
    land_writes(thread);
    free(thread->reads.items);
    free(thread->writes.items);
}
