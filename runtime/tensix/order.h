/* order.h: what must have happened before what, on any schedule. Two accesses to the same bytes
 * that nothing orders are a race, whichever came first in this run.
 *
 * A reader or a writer numbers its transfers and other accesses. Each thread has a vector clock,
 * which says for every mover how far it is known to have got. Buffers, DST and semaphores carry
 * clocks from thread to thread. */
#ifndef TL_TENSIX_ORDER_H
#define TL_TENSIX_ORDER_H

#include "runtime/tensix/timing.h"

typedef struct {
    const char *file;
    int line;
    const char *call;
} Site;

/* For each mover, a number for each kind of barrier, and one for what needs none. */
enum { AT_ONCE = TL_BARRIERS, CLOCK_KINDS };
typedef int32_t *Clock;

/* Where one thread leaves off and another may carry on. */
typedef struct {
    Clock clock; /* null until its first use */
    Moment moment;
} Baton;

typedef struct {
    const Thread *thread; /* null for never */
    int kind;
    int32_t number;
} Stamp;

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ADD } AccessMode;

typedef struct {
    uint32_t at, bytes;
    AccessMode mode;
    bool unreserved; /* a write to a buffer that had no producer yet */
    uint64_t route;  /* writes on one route arrive in order; 0 for none */
    Stamp done;
    Stamp seen; /* the wait for a flag that came behind it, or that it was */
    Site site;
} Access;

/* The accesses to one core's L1, or one page of DRAM, that a later one may race with. */
typedef struct {
    Access *items;
    size_t count, capacity;
} Accesses;

Clock sim_new_clock(Machine *machine);
size_t sim_clock_bytes(const Machine *machine);
void sim_join(const Machine *machine, Clock into, const int32_t *from);

void sim_leave_baton(Thread *thread, Baton *baton, Moment moment);
void sim_take_baton(Thread *thread, const Baton *baton, WaitKind wait, const char *name);

/* Numbers a mover's next access, which the barrier of this kind completes. */
Stamp sim_stamp(Thread *thread, int kind);
void sim_complete(Thread *thread, int kind);

/* An earlier access that races with this one of the thread's, or null. */
const Access *sim_find_race(const Thread *thread, const Accesses *log, const Access *access);
void sim_log_access(const Thread *thread, Accesses *log, const Access *access);
void sim_forget_accesses(Accesses *log, uint32_t at, uint32_t bytes);
/* The thread has seen a flag, and with it all that its sender had sent on the same route. */
void sim_see_flag(Thread *thread, Accesses *log, Stamp flag, uint64_t route);

#endif
