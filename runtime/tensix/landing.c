/* landing.c: ends transfers, each as late as it may. Data lands at its barrier, or just ahead of a
 * flag on the same route. A flag lands at its barrier, or when no thread can move without it. */
#include <stdlib.h>

#include "runtime/tensix/noc.h"

enum { MAX_SENT = 1 << 12, MAX_SENT_BYTES = 1 << 24 };

static uint8_t *in_dram(const Thread *thread, const Transfer *transfer) {
    const Machine *machine = thread->machine;
    const Value *tensor = transfer->far.tensor;
    return machine->call->bindings[tensor - machine->program->values].banks +
           transfer->far.bank * tensor->bank_bytes + transfer->remote;
}

static void land_reads(Thread *thread) {
    for (size_t i = 0; i < thread->reads.count; i++) {
        const Transfer *read = &thread->reads.items[i];
        uint8_t *to = thread->core->l1 + read->local;
        Coordinate far = read->far.low;
        if (read->far.tensor)
            memcpy(to, in_dram(thread, read), read->bytes);
        else if (reads_zeros(read))
            memset(to, 0, read->bytes);
        else
            memmove(to, thread->machine->grid[far.y][far.x]->l1 + read->remote, read->bytes);
    }
    thread->reads.count = 0;
}

static void land(Thread *thread, Transfer *write) {
    if (write->landed) return;
    write->landed = true;
    if (write->far.tensor) memcpy(in_dram(thread, write), write->payload, write->bytes);
    Core *cores[MAX_CORES];
    size_t count = sim_far_cores(thread, write, cores);
    for (size_t i = 0; i < count; i++) {
        if (write->clock)
            sim_deliver_flag(thread, cores[i], write);
        else
            memcpy(cores[i]->l1 + write->remote, write->payload, write->bytes);
    }
    thread->flags_in_flight -= write->clock != NULL;
    free(write->clock);
    write->clock = NULL;
}

static void land_in_order(Thread *thread, Transfer *last) {
    if (last->clock)
        for (Transfer *earlier = thread->writes.items; earlier < last; earlier++)
            if (earlier->route == last->route) land(thread, earlier);
    land(thread, last);
}

/* Drops what has landed and needs its source no more. */
static void compact(Transfers *writes) {
    size_t kept = 0;
    size_t sent = 0;
    for (size_t i = 0; i < writes->count; i++) {
        Transfer *write = &writes->items[i];
        if (write->landed && (i < writes->sent || write->kind == TRANSFER_ADD)) {
            if (write->payload) writes->payload_bytes -= write->bytes;
            free(write->payload);
            continue;
        }
        sent += i < writes->sent;
        writes->items[kept++] = *write;
    }
    writes->count = kept;
    writes->sent = sent;
}

void sim_land_flag(Thread *thread, size_t which) {
    Transfer *flag = thread->writes.items;
    while (!flag->clock || which-- > 0) flag++;
    land_in_order(thread, flag);
    compact(&thread->writes);
}

static void send_writes(Thread *thread) {
    Transfers *writes = &thread->writes;
    for (; writes->sent < writes->count; writes->sent++) {
        const Transfer *write = &writes->items[writes->sent];
        if (!write->payload ||
            memcmp(write->payload, thread->core->l1 + write->local, write->bytes) == 0)
            continue;
        thread->site = write->site;
        sim_fault(thread, "the source of this %s changed before its barrier", write->site.call);
    }
    sim_complete(thread, TL_WRITES_SENT);
    if (writes->count < MAX_SENT && writes->payload_bytes < MAX_SENT_BYTES) return;
    /* A kernel may flush for ever. Landing these bounds the memory, and orders nothing. */
    for (size_t i = 0; i < writes->count; i++) land(thread, &writes->items[i]);
    compact(writes);
}

static void land_writes(Thread *thread, bool atomics) {
    /* Whoever sees a flag gets a turn before the data that it has overtaken arrives. */
    bool flagged = false;
    for (size_t i = 0; i < thread->writes.count; i++) {
        Transfer *write = &thread->writes.items[i];
        if (!write->clock || (write->kind == TRANSFER_ADD) != atomics) continue;
        land_in_order(thread, write);
        flagged = true;
    }
    if (flagged) sim_yield(thread);
    for (size_t i = 0; i < thread->writes.count && !atomics; i++)
        if (thread->writes.items[i].kind == TRANSFER_WRITE) land(thread, &thread->writes.items[i]);
    compact(&thread->writes);
}

void sim_barrier(Thread *thread, tl_barrier barrier, uint32_t noc) {
    sim_check_noc(thread, noc);
    switch (barrier) {
    case TL_READS_LANDED: land_reads(thread); break;
    case TL_WRITES_SENT: send_writes(thread); break;
    case TL_WRITES_LANDED:
        send_writes(thread);
        land_writes(thread, false);
        break;
    case TL_ATOMICS_LANDED:
        land_writes(thread, true);
        thread->unfinished_atomic = (Site){0};
        break;
    }
    sim_complete(thread, (int)barrier);
    RECORD(thread, EVENT_BARRIER, .barrier = barrier);
}

static _Noreturn void refuse_return(Thread *thread, Site site, const char *missing) {
    thread->site = site;
    sim_fault(thread, "the kernel returned without %s for this %s", missing, site.call);
}

void sim_finish_transfers(Thread *thread) {
    if (thread->reads.count > 0) refuse_return(thread, thread->reads.items->site, "a barrier");
    for (size_t i = thread->writes.sent; i < thread->writes.count; i++)
        if (thread->writes.items[i].kind != TRANSFER_ADD)
            refuse_return(thread, thread->writes.items[i].site, "a barrier");
    if (thread->unfinished_atomic.call)
        refuse_return(thread, thread->unfinished_atomic, "noc_async_atomic_barrier");
    if (thread->linked.call) refuse_return(thread, thread->linked, "an unlinked end");
    land_writes(thread, false);
}
