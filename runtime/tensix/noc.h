/* noc.h: what the parts of the NoC's model share. */
#ifndef TL_TENSIX_NOC_H
#define TL_TENSIX_NOC_H

#include "runtime/tensix/machine.h"

/* A store and an add are flags: their far end is a semaphore. */
typedef enum { TRANSFER_READ, TRANSFER_WRITE, TRANSFER_STORE, TRANSFER_ADD } TransferKind;

struct Transfer {
    TransferKind kind;
    Site site;
    Stamp stamp;
    uint32_t local; /* its address in this core's window; 0 for an add, which has no source */
    uint32_t bytes;
    FarEnd far;
    uint32_t remote; /* in the far windows, or in the tensor's share of its bank */
    uint64_t route;
    bool skips_sender;
    bool landed;
    uint8_t *payload; /* a write's source, as it was at the call */
    uint32_t word;    /* a flag's value, */
    Clock clock;      /* and what its sender knew */
    Moment arrival;
};

/* addresses.c */
/* Takes an address as this core's kernels see it, or a constant such as MEM_ZEROS_BASE. */
uint32_t sim_in_window(const Thread *thread, uint64_t address);
void sim_find_far_end(const Thread *thread, Transfer *transfer, uint64_t address, bool multicast);
/* Fills in up to MAX_CORES. */
size_t sim_far_cores(const Thread *thread, const Transfer *transfer, Core **cores);

/* races.c. Checks both ends of a transfer against what other threads do, and logs them. */
void sim_access_ends(Thread *thread, const Transfer *transfer);
/* The buffer or the semaphore at an address. */
const char *sim_name_at(const Thread *thread, Core *core, uint32_t at);

/* semaphores.c */
Semaphore *sim_semaphore_at(const Thread *thread, Core *core, uint32_t at);
void sim_deliver_flag(Thread *sender, Core *core, const Transfer *flag);

static inline bool is_semaphore_address(uint32_t at) {
    return at - FIRST_SEMAPHORE_ADDRESS < MAX_SEMAPHORES * SEMAPHORE_BYTES;
}

static inline bool reads_zeros(const Transfer *transfer) {
    return transfer->kind == TRANSFER_READ && !transfer->far.tensor &&
           transfer->remote >= TL_ZEROS_BASE &&
           (uint64_t)transfer->remote + transfer->bytes <= TL_ZEROS_BASE + TL_ZEROS_SIZE;
}

#endif
