/* plan.h: how a parallel loop runs as one launch, and how long that is expected to take.
 *
 * The grid is cut into bands of whole rows. The bands share out some of the loop's indices, and a
 * band's cores the others. So cores in one band, or in one column, may read the same blocks. An
 * upright layout is the same with the chip's rows and columns swapped. */
#ifndef TLC_TENSIX_PLAN_H
#define TLC_TENSIX_PLAN_H

#include "backends/tensix/place/blocks.h"
#include "backends/tensix/place/schedule.h"

typedef struct {
    int64_t width, band_height, bands;
    unsigned across;  /* a bit for each index that the bands share out */
    bool is_lockstep; /* else each core takes a run of iterations, and shares nothing */
    bool is_upright;
} Layout;

/* Of the chip's own grid: axis 0 is across, and 1 down. */
static inline int64_t cores_along(const Layout *layout, size_t axis) {
    return axis == layout->is_upright ? layout->width : layout->band_height * layout->bands;
}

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
/* The plan that leaves all to the movers, for this reason. */
Plan plan_serially(Context *cx, const TensixMachine *machine, Node *loop, Obstacle why);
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
/* The statements for a mover. Appends the queues that hold its scratch tensors. */
Node *serial_work(Context *cx, const Region *region, Nodes *queues);
int64_t scratch_bytes(Context *cx, const Region *region);
double serial_cycles(Context *cx, Node *node);

/* deal.c: whether iterations of unequal length are dealt out so as to even the cores' work. */
bool is_balanced(Context *cx, const Plan *plan);
/* The body for each iteration of the core with this number, if the cores are not in lockstep. */
Node *dealt_loop(Context *cx, const Plan *plan, Node *core, Nodes body);
/* Names the indices with these bits, of which `step` counts the values. The last goes fastest. */
Nodes name_indices(Context *cx, Nodes indices, unsigned bits, Node *step, Nodes body);

/* threads.c: the kernel. `top` stands before its threads, and `prelude` first in the writer. */
Node *kernel_of(Context *cx, Plan *plan, const char *name, Nodes top, Nodes prelude);

#endif
