/* timing.h: the cycle model. The simulator tells it what each thread does, in that thread's order,
 * and never reads a time back, so no result depends on it. */
#ifndef TL_TENSIX_TIMING_H
#define TL_TENSIX_TIMING_H

#include "runtime/tensix/program.h"

typedef struct Machine Machine;
typedef struct tl_thread Thread;

/* See trace.h. */
typedef struct Trace Trace;
typedef struct Step Step;
typedef struct Flight Flight;
typedef struct Mark Mark;

/* The end of a thread's first so many steps; for a transfer, its arrival. All zeros is the start of
 * the launch. The simulator only keeps these, to say later what a thread waited for. */
typedef struct {
    uint32_t thread, steps;
} Moment;

#define GROWING(Item)           \
    struct {                    \
        Item *items;            \
        size_t count, capacity; \
    }

/* The model's share of each thread, zeros at first. */
typedef struct {
    GROWING(Step) steps;
    GROWING(Flight) flights;
    GROWING(Mark) marks;
    tl_effort effort;
    const Value *latest_tensors[2]; /* written and read; null for L1 */
    size_t sealed;                  /* how many of the steps a Moment may stand for */
} Timeline;

typedef enum {
    EVENT_CALL,         /* the start of any call */
    EVENT_HAND_OVER,    /* a push, pop, commit, release or store that another thread may wait for */
    EVENT_SOURCES_DONE, /* unpack has filled the source registers, or math has used them */
    EVENT_SETUP,        /* an init, or a change of format */
    EVENT_WAIT,         /* for `after`, which may be long past */
    EVENT_UNPACK,
    EVENT_PACK,
    EVENT_FPU,
    EVENT_SFPU,
    EVENT_READ,
    EVENT_WRITE,
    EVENT_ATOMIC,
    EVENT_BARRIER,
    EVENT_ZONE_BEGIN,
    EVENT_ZONE_END
} EventKind;

typedef enum {
    WAIT_FREE_PAGES,
    WAIT_FULL_PAGES,
    WAIT_SEMAPHORE,
    WAIT_FREE_DST,
    WAIT_FULL_DST,
    WAIT_FREE_SOURCES,
    WAIT_FULL_SOURCES
} WaitKind;

/* The far end of a transfer: a bank of DRAM, or a rectangle of logical cores. */
typedef struct {
    const Value *tensor; /* null for L1 */
    uint32_t bank;
    Coordinate low, high;
    bool multicast;
} FarEnd;

/* Who and where are the thread's: its core, role, site and noc. */
typedef struct {
    EventKind kind;
    const char *name; /* of the buffer, the semaphore or the zone */
    uint32_t bytes;   /* moved, unpacked or packed */
    WaitKind wait;
    Moment after;
    const tl_fpu *fpu;
    int cycles; /* of a vector function, from tl/sfpu_ops.h */
    bool approximate;
    FarEnd far;
    tl_barrier barrier;
} Event;

Moment sim_record(Thread *thread, const Event *event);
#define RECORD(thread, ...) sim_record(thread, &(Event){.kind = __VA_ARGS__})

void sim_start_profile(Machine *machine);
void sim_start_timing(Machine *machine);
/* The cycles of the launch, all of whose threads have returned; 0 if the call is not timed. */
int64_t sim_finish_timing(Machine *machine);

static inline int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
