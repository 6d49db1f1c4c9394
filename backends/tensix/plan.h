/* plan.h: how a parallel loop runs as one launch, and how long that is expected to take.
 *
 * The grid is cut into bands of whole rows. The bands share out some of the loop's indices, and a
 * band's cores the others. So cores in one band, or in one column, may read the same blocks. */
#ifndef TLC_TENSIX_PLAN_H
#define TLC_TENSIX_PLAN_H

#include "backends/tensix/blocks.h"
#include "backends/tensix/schedule.h"

typedef struct {
    int64_t width, band_height, bands;
    unsigned across;  /* a bit for each index that the bands share out */
    bool is_lockstep; /* else each core takes a run of iterations, and shares nothing */
} Layout;

typedef struct {
    Region *region;
    Schedule schedule;
    bool is_serial; /* one mover does everything, and there is no schedule */
    BlockLimits limits;
    Layout layout;
    double cycles, dram_bytes; /* no plan was found if `cycles` is infinite */
    int64_t l1_bytes;
    Obstacle obstacle; /* why not, or why it is serial */
} Plan;

/* The quickest plan that fits in `room` bytes of L1. Unless `is_thorough`, the loop's tiles are
 * taken as they are: none is cut again or recomputed, and nothing is left to a mover. */
Plan plan_launch(Context *cx, const TensixMachine *machine, Node *loop, int64_t room,
                 bool is_thorough);
/* What a plan may count on. */
int64_t l1_room(const TensixMachine *machine);

/* layout.c: sets the plan's layout and figures, and each transfer's sharing, keeping and depth. */
void choose_grid(Context *cx, const TensixMachine *machine, Plan *plan, int64_t room);
/* How many values the indices with these bits take together, at most. */
int64_t iterations_of(Context *cx, Nodes indices, unsigned bits);

/* cost.c: for one iteration, compute's cycles, and the L1 that it takes beside the queues. */
double compute_cycles(Context *cx, Steps steps);
int64_t compute_bytes(Context *cx, Steps steps);
/* For one block. */
double mover_cycles(Context *cx, const Transfer *transfer);
int64_t block_bytes(const Node *tensor);

/* serial.c: statements of a region, or one write into a block, as loops over single elements. */
void add_serially(Context *cx, Node *statement, Nodes *out);
/* One statement for a mover, or null if a write would destroy what it has yet to read. */
Node *serial_work(Context *cx, const Region *region);
double serial_cycles(Context *cx, Node *node);

/* threads.c: whether iterations of unequal length are dealt out so as to even the cores' work. */
bool is_balanced(Context *cx, const Plan *plan);
/* The kernel. `top` stands before its threads, and `prelude` first in the writer. */
Node *kernel_of(Context *cx, Plan *plan, const char *name, Nodes top, Nodes prelude);

#endif
