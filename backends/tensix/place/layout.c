/* layout.c: which cores run which iterations, and which blocks they share by multicast.
 * Every way of dividing the loop's indices between the bands and their cores is timed. For a matmul
 * that tries the row split, 1D multicast of either operand, and 2D multicast both ways round. */
#include "backends/tensix/place/plan.h"

#include <math.h>

/* For the whole chip, and between cores. */
enum { DRAM_BYTES_PER_CYCLE = 200, MULTICAST_BYTES_PER_CYCLE = 24, HANDSHAKE = 300 };
enum { HANDSHAKE_OF_EACH = 250 }; /* receiver, in the longer handshake */
enum { WRITER_READ_BYTES_PER_CYCLE = 78 };
/* Each shared queue takes semaphores, of which a core has few. */
enum { MOST_SHARED = 4, MOST_INDICES = 5 };

typedef struct {
    double cycles, bytes; /* of one block */
    bool is_shareable;
    size_t step; /* of the iteration's own, which is or holds the transfer */
} Price;

typedef struct {
    double movers[2], bytes;
} Traffic;

typedef struct {
    Context *cx;
    Plan *plan;
    Price *prices;
    double compute;
    double *step_cycles; /* compute's, in each of the iteration's own steps */
    Traffic *step_traffic;
    int64_t compute_bytes, room;
    int64_t trips[MOST_INDICES];
    int64_t iterations;
} Chooser;

static int64_t divided_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

int64_t iterations_of(Context *cx, Nodes indices, unsigned bits) {
    int64_t count = 1;
    for (size_t i = 0; i < indices.count; i++)
        if (bits >> least((int64_t)i, 31) & 1)
            count = least(count * bound_of(cx, index_trip_count(cx, indices.items[i])), UNBOUNDED);
    return count;
}

static int64_t band_steps(const Chooser *c, unsigned across) {
    int64_t count = 1;
    for (size_t i = 0; i < MOST_INDICES; i++) count *= across >> i & 1 ? c->trips[i] : 1;
    return count;
}

static void decide(const Layout *layout, const Price *price, Transfer *transfer) {
    bool follows_bands = transfer->follows & layout->across;
    bool follows_cores = transfer->follows & ~layout->across;
    transfer->sharing = SHARED_BY_NONE;
    transfer->is_read_by_writer = false;
    transfer->keeping = !transfer->is_hoistable || follows_cores ? KEPT_FOR_ITERATION
                        : follows_bands                          ? KEPT_FOR_BAND_STEP
                                                                 : KEPT_FOR_LAUNCH;
    if (!layout->is_lockstep || !price->is_shareable) return;
    if (!follows_cores && layout->width * layout->band_height > 1)
        transfer->sharing = SHARED_BY_BAND;
    else if (!follows_bands && layout->band_height == 1 && layout->bands > 1)
        transfer->sharing = SHARED_BY_COLUMN;
    /* On the reader's NoC, senders that stand in one column would all draw on one line of links. */
    transfer->is_read_by_writer =
        transfer->sharing == SHARED_BY_BAND && !layout->is_upright && layout->bands > 2;
}

static double moving_cycles(Traffic traffic) {
    return fmax(fmax(traffic.movers[0], traffic.movers[1]), traffic.bytes / DRAM_BYTES_PER_CYCLE);
}

static void add_traffic(Traffic *traffic, const Transfer *transfer, double cycles, double bytes) {
    traffic->movers[transfer->write || transfer->is_read_by_writer] += cycles;
    traffic->bytes += bytes;
}

/* A partly idle band needs a second send, and one that changes in size the longer handshake. */
static double multicast_cycles(const Layout *layout, const Transfer *transfer, double bytes,
                               int64_t outer, int64_t inner) {
    bool by_band = transfer->sharing == SHARED_BY_BAND;
    int64_t cores = by_band ? layout->width * layout->band_height : layout->bands;
    int64_t steps = by_band ? inner : outer;
    bool follows =
        by_band ? transfer->keeping == KEPT_FOR_ITERATION : transfer->keeping != KEPT_FOR_LAUNCH;
    double cycles = HANDSHAKE + bytes / MULTICAST_BYTES_PER_CYCLE;
    if (!follows || steps % cores == 0) return cycles;
    if (steps > cores) return cycles + (double)cores * HANDSHAKE_OF_EACH;
    return by_band && steps % layout->width ? 2 * cycles : cycles;
}

typedef struct {
    Traffic all, *steps;
    double ends; /* before compute can start, and after it is done */
    int64_t l1_bytes;
    bool waits_for_results; /* the writer reads for an iteration only once the last is stored */
} Load;

static void add_up(const Chooser *c, const Layout *layout, size_t position, Load *load) {
    Transfer *transfer = c->plan->schedule.transfers.items[position];
    const Price *price = &c->prices[position];
    int64_t outer = band_steps(c, layout->across);
    int64_t inner = c->iterations / outer;
    int64_t band = least(layout->width * layout->band_height, inner);
    decide(layout, price, transfer);
    double turns = transfer->runs;
    double reads = transfer->runs;
    bool follows_bands = transfer->keeping != KEPT_FOR_LAUNCH;
    bool follows_cores = transfer->keeping == KEPT_FOR_ITERATION;
    int64_t band_turns = follows_bands ? divided_up(outer, layout->bands) : 1;
    int64_t core_turns = follows_cores ? divided_up(inner, band) : 1;
    turns *= (double)(band_turns * core_turns);
    reads *= (double)(transfer->sharing == SHARED_BY_COLUMN ? band_turns
                      : follows_bands                       ? outer
                                                            : layout->bands);
    reads *= (double)(transfer->sharing == SHARED_BY_BAND ? core_turns
                      : follows_cores                     ? inner
                                                          : band);
    double cycles = price->cycles;
    if (transfer->sharing) cycles += multicast_cycles(layout, transfer, price->bytes, outer, inner);
    double bytes = price->bytes * (transfer->write && transfer->maps.count ? 2 : 1);
    if (transfer->is_read_by_writer && turns > 0)
        cycles = fmax(cycles, reads / turns * bytes / WRITER_READ_BYTES_PER_CYCLE);
    load->waits_for_results |= transfer->is_read_by_writer && follows_cores;
    add_traffic(&load->all, transfer, turns * cycles, reads * bytes);
    add_traffic(&load->steps[price->step], transfer, turns * cycles, reads * bytes);
    if (turns > 0) load->ends += fmax(cycles, reads / turns * bytes / DRAM_BYTES_PER_CYCLE);
    transfer->depth = turns > 1 ? 2 : 1;
    load->l1_bytes += transfer->depth * (int64_t)price->bytes;
}

/* Leaves the layout and its figures in the plan. */
static double try_layout(const Chooser *c, Layout layout) {
    enum { OVERLAP_LOSS = 3 }; /* one part in so many of what ought to be hidden is not */
    Plan *plan = c->plan;
    Steps steps = plan->schedule.steps;
    Load load = {.steps = c->step_traffic, .l1_bytes = c->compute_bytes};
    for (size_t i = 0; i < steps.count; i++) load.steps[i] = (Traffic){0};
    for (size_t i = 0; i < plan->schedule.transfers.count; i++) add_up(c, &layout, i, &load);
    for (size_t i = 0; i < plan->schedule.transfers.count && load.l1_bytes > c->room; i++) {
        Transfer *transfer = plan->schedule.transfers.items[i];
        if (transfer->depth == 1 || transfer->runs > 1) continue;
        transfer->depth = 1;
        load.l1_bytes -= (int64_t)c->prices[i].bytes;
        load.ends += c->prices[i].cycles * (double)c->iterations /
                     (double)(layout.width * layout.band_height * layout.bands);
    }
    int64_t outer = band_steps(c, layout.across);
    int64_t turns = divided_up(outer, layout.bands) *
                    divided_up(c->iterations / outer, layout.width * layout.band_height);
    /* The longest iteration takes twice the mean, unless it is paired with a short one. */
    double compute = c->compute * (double)turns;
    if (plan->schedule.uneven && (turns == 1 || layout.is_lockstep)) compute *= 2;
    if (load.waits_for_results) load.ends *= (double)turns;
    /* The movers are a block ahead at most, so other work does not hide a loop's own traffic. */
    double starved = 0;
    for (size_t i = 0; i < steps.count; i++)
        if (steps.items[i].statement)
            starved += fmax(0, moving_cycles(load.steps[i]) - c->step_cycles[i] * (double)turns);
    double moving = moving_cycles(load.all);
    plan->layout = layout;
    plan->l1_bytes = load.l1_bytes;
    plan->dram_bytes = load.all.bytes;
    plan->cycles = fmax(compute + starved + load.ends, moving) +
                   fmin(compute, moving) / OVERLAP_LOSS +
                   load.all.bytes / DRAM_BYTES_PER_CYCLE / OVERLAP_LOSS;
    if (load.l1_bytes > c->room) plan->cycles = INFINITY;
    return plan->cycles;
}

/* The smallest rectangle that takes no more turns than the whole grid. */
static Layout plain_layout(const TensixMachine *machine, int64_t iterations) {
    int64_t cores = least((int64_t)machine->width * machine->height, iterations);
    Layout best = {.width = machine->width, .band_height = machine->height, .bands = 1};
    for (int64_t width = machine->width; width > 0; width--) {
        int64_t height = divided_up(cores, width);
        if (height > machine->height || width * height >= best.width * best.band_height) continue;
        best.width = width;
        best.band_height = height;
    }
    return best;
}

static bool holds_transfer(const Step *step, const Transfer *transfer) {
    for (size_t b = 0; b < COUNT_OF(step->blocks); b++)
        for (size_t i = 0; i < step->blocks[b].count; i++)
            if (holds_transfer(&step->blocks[b].items[i], transfer)) return true;
    return step->transfer == transfer;
}

static Price *prices_of(Context *cx, const Schedule *schedule) {
    enum { LEAST_SHARE = 32 }; /* of all the traffic, one part in so many */
    size_t count = schedule->transfers.count;
    Transfer *const *transfers = schedule->transfers.items;
    Price *prices = arena_array(&cx->arena, count + 1, sizeof *prices);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        prices[i] = (Price){mover_cycles(cx, transfers[i]),
                            (double)block_bytes(transfers[i]->block), false, 0};
        while (!holds_transfer(&schedule->steps.items[prices[i].step], transfers[i]))
            prices[i].step++;
        total += transfers[i]->write ? 0 : prices[i].bytes * transfers[i]->runs;
    }
    for (size_t shared = 0; shared < MOST_SHARED; shared++) {
        size_t best = count;
        double most = total / LEAST_SHARE;
        for (size_t i = 0; i < count; i++) {
            double bytes = prices[i].bytes * transfers[i]->runs;
            bool follows_all = transfers[i]->follows + 1 ==
                               1U << least((int64_t)schedule->region->indices.count, 31);
            if (prices[i].is_shareable || transfers[i]->write || !transfers[i]->is_constant ||
                follows_all || bytes <= most)
                continue;
            best = i;
            most = bytes;
        }
        prices[best].is_shareable = true;
    }
    return prices;
}

static bool shares_any(const Schedule *schedule) {
    for (size_t i = 0; i < schedule->transfers.count; i++)
        if (schedule->transfers.items[i]->sharing) return true;
    return false;
}

/* Spare L1 lets a mover fetch all of an inner loop's blocks while compute is busy elsewhere. */
static void deepen_queues(const Chooser *c) {
    enum { DEEPEST_QUEUE = 8 };
    Plan *plan = c->plan;
    for (int64_t depth = 2; depth < DEEPEST_QUEUE; depth++) {
        for (size_t i = 0; i < plan->schedule.transfers.count; i++) {
            Transfer *transfer = plan->schedule.transfers.items[i];
            int64_t l1_bytes = plan->l1_bytes + (int64_t)c->prices[i].bytes;
            if (transfer->write || transfer->depth != depth || transfer->burst <= (double)depth ||
                l1_bytes > c->room)
                continue;
            transfer->depth++;
            plan->l1_bytes = l1_bytes;
        }
    }
}

void choose_grid(Context *cx, const TensixMachine *machine, Plan *plan, int64_t room) {
    Nodes indices = plan->region->indices;
    Chooser c = {cx, plan, prices_of(cx, &plan->schedule), .room = room};
    Steps steps = plan->schedule.steps;
    c.step_cycles = arena_array(&cx->arena, steps.count + 1, sizeof *c.step_cycles);
    c.step_traffic = arena_array(&cx->arena, steps.count + 1, sizeof *c.step_traffic);
    if (plan->is_serial) c.compute = serial_cycles(cx, ir_block(cx, plan->region->statements));
    for (size_t i = 0; i < steps.count; i++) {
        c.step_cycles[i] = compute_cycles(cx, (Steps){&steps.items[i], 1, 0});
        c.compute += c.step_cycles[i];
    }
    c.compute_bytes = compute_bytes(cx, plan->schedule.steps);
    c.iterations = iterations_of(cx, indices, ~0U);
    bool is_fixed = indices.count <= MOST_INDICES && c.iterations > 0;
    for (size_t i = 0; is_fixed && i < indices.count; i++) {
        const Node *trips = index_trip_count(cx, indices.items[i]);
        is_fixed = trips->op == OP_CONSTANT && c.iterations < UNBOUNDED;
        c.trips[i] = trips->value.i;
    }
    if (c.iterations == UNBOUNDED) c.iterations = (int64_t)machine->width * machine->height;
    if (!c.iterations) c.iterations = 1;
    Layout best = plain_layout(machine, c.iterations);
    double cycles = try_layout(&c, best);
    for (unsigned across = 0; is_fixed && across < 1U << indices.count; across++) {
        int64_t outer = band_steps(&c, across);
        int64_t inner = c.iterations / outer;
        /* Bands of several lines stand upright, so that their senders are in different columns. */
        for (int64_t height = 1; height <= machine->width; height++) {
            bool is_upright = height > 1;
            int64_t line = is_upright ? machine->height : machine->width;
            int64_t lines = is_upright ? machine->width : machine->height;
            if ((height - 1) * line >= inner) break;
            Layout layout = {least(line, inner), height, least(lines / height, outer), across, true,
                             is_upright};
            double own = try_layout(&c, layout);
            if (own >= cycles || !shares_any(&plan->schedule)) continue;
            cycles = own;
            best = layout;
        }
    }
    if (isfinite(try_layout(&c, best))) deepen_queues(&c);
}
