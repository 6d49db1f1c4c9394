/* trace.h: what each thread did in a launch, as steps to which a replay gives times. */
#ifndef TL_TENSIX_TRACE_H
#define TL_TENSIX_TRACE_H

#include "runtime/tensix/machine.h"

typedef enum { STEP_WORK, STEP_WAIT, STEP_TRANSFER, STEP_BARRIER } StepKind;

/* A step starts when the one before it ends. */
struct Step {
    int64_t end; /* set by the replay */
    uint32_t spot;
    StepKind kind;
    union {
        int64_t cycles;
        Moment after;
        uint32_t flight;
        tl_barrier barrier;
    };
};

/* A transfer. */
struct Flight {
    FarEnd far;
    uint32_t bytes;
    tl_barrier barrier; /* the one that it lands by */
    /* Set by the replay. */
    uint32_t landed_bytes;
    int64_t arrival;
};

/* Where a DeviceZoneScopedN begins or ends. */
struct Mark {
    const char *name;
    size_t steps_before;
    bool ends;
};

/* A link of a NoC, or a bank of DRAM. */
typedef struct {
    int64_t free_at;
    int64_t busy;
    const void *last_user;
} Resource;

enum { MAX_TORUS_SIDE = 17, MAX_BANKS = 12 };
typedef enum { PORT_X, PORT_Y, PORT_IN, PORT_OUT, ROUTER_PORTS } RouterPort;

struct Trace {
    Spot *spots;
    size_t spot_count, spot_capacity;
    uint32_t *index; /* a hash table of positions among the spots, counted from 1 */
    size_t index_size;
    size_t step_count;

    /* Set by the replay. */
    Resource links[NOCS][MAX_TORUS_SIDE][MAX_TORUS_SIDE][ROUTER_PORTS]; /* by y and x */
    Resource banks[MAX_BANKS];
    int64_t end;
};

/* replay.c */
void sim_replay(Machine *machine);

/* profile.c */
void sim_profile_launch(Machine *machine);

#endif
