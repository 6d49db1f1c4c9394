/* plan.c: tries ways of running a loop, from the one that keeps most in L1 to the one that needs
 * least, and takes the quickest of the first kind that fits. */
#include "backends/tensix/place/plan.h"

#include "compiler/ir/choices.h"

#include <inttypes.h>
#include <math.h>

/* What the movers' scratch and compute's constants may take. */
enum { RESERVED_L1 = 96 * 1024 };
/* The host's time to start a launch, and the cores' to get going and to wait for the last. */
enum { LAUNCH_CYCLES = 20000 };
/* The longest block of a reduced axis, in tiles, unless all of the axis fits. */
enum { DEEPEST_BLOCK = 16 };

int64_t l1_room(const TensixMachine *machine) { return machine->chip->l1_bytes - RESERVED_L1; }

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    int64_t room;
    Plan best;
    Plan smallest; /* of those that did not fit */
} Search;

static Region *kept(Context *cx, Region region) {
    Region *copy = arena_alloc(&cx->arena, sizeof *copy);
    *copy = region;
    return copy;
}

static void note(Search *s, Obstacle obstacle) {
    if (!s->best.obstacle.text && isinf(s->best.cycles)) s->best.obstacle = obstacle;
}

/* Gives whether smaller limits might do better. */
static bool try_depths(Search *s, Region *region, int64_t written) {
    Context *cx = s->cx;
    int64_t tuned =
        ir_contains(cx, region->loop, OP_REDUCE)
            ? ask_choice(cx, region->loop->loc, "depth-tiles", CHOICE_OPEN, ladder(1, 32))
            : CHOICE_OPEN;
    for (int64_t depth = tuned > 0 ? tuned : UNBOUNDED; depth > 0;) {
        Plan plan = {.region = region, .limits = {depth, written}};
        Nodes statements =
            in_blocks(cx, region, plan.limits, &plan.limits.depth, &plan.schedule.obstacle);
        if (!plan.schedule.obstacle.text) plan.schedule = schedule_of(cx, region, statements);
        if (plan.schedule.obstacle.text) {
            note(s, plan.schedule.obstacle);
            return false;
        }
        choose_grid(cx, s->machine, &plan, s->room);
        if (plan.l1_bytes < s->smallest.l1_bytes) s->smallest = plan;
        if (plan.cycles < s->best.cycles)
            s->best = plan;
        else if (isfinite(s->best.cycles) && depth < DEEPEST_BLOCK / 2)
            break;
        if (tuned > 0 && isfinite(plan.cycles)) break;
        depth = plan.limits.depth > DEEPEST_BLOCK ? DEEPEST_BLOCK : (plan.limits.depth + 1) / 2;
        if (plan.limits.depth <= 1) break;
    }
    return isinf(s->best.cycles);
}

static void try_tiles(Search *s, Node *loop, bool is_thorough) {
    static const int64_t largest_locals[] = {512, 64, 8, 0};
    static const int64_t largest_writes[] = {256, 16, 2};
    for (size_t i = 0; i < COUNT_OF(largest_locals) && isinf(s->best.cycles); i++) {
        Region *region = kept(s->cx, block_region_of(s->cx, loop, largest_locals[i]));
        note(s, region->obstacle);
        for (size_t k = 0; k < COUNT_OF(largest_writes) && !region->obstacle.text; k++)
            if (!try_depths(s, region, largest_writes[k]) || !is_thorough) break;
        if (!is_thorough) return;
    }
}

Plan plan_serially(Context *cx, const TensixMachine *machine, Node *loop, Obstacle why) {
    static const int64_t largest_locals[] = {256, 0};
    Loc here = cx->here;
    Plan plan = {.is_serial = true, .cycles = INFINITY, .obstacle = why};
    for (size_t i = 0; i < COUNT_OF(largest_locals) && isinf(plan.cycles); i++) {
        plan.region = kept(cx, serial_region_of(cx, loop, largest_locals[i]));
        if (!plan.region->obstacle.text && scratch_bytes(cx, plan.region) <= l1_room(machine))
            choose_grid(cx, machine, &plan, l1_room(machine));
    }
    if (isinf(plan.cycles) && plan.region && !plan.region->obstacle.text)
        plan.obstacle.text = arena_format(
            &cx->arena, "%s; nor do the loop's own tensors fit in L1, for a mover to work on",
            why.text);
    plan.cycles += LAUNCH_CYCLES;
    cx->here = here;
    return plan;
}

static const char *list_room(Context *cx, const Plan *plan) {
    Text list = {.arena = &cx->arena};
    for (size_t i = 0; i < plan->schedule.transfers.count; i++) {
        const Transfer *transfer = plan->schedule.transfers.items[i];
        text_format(&list, "%" PRId64 " KiB for '%s', ",
                    transfer->depth * block_bytes(transfer->block) / 1024, transfer->block->text);
    }
    text_format(&list, "%" PRId64 " KiB for the loop's own tensors",
                compute_bytes(cx, plan->schedule.steps) / 1024);
    return text_string(&list);
}

Plan plan_launch(Context *cx, const TensixMachine *machine, Node *loop, int64_t room,
                 bool is_thorough) {
    Loc here = cx->here;
    Search s = {cx, machine, room, {.cycles = INFINITY}, {.l1_bytes = INT64_MAX}};
    try_tiles(&s, loop, is_thorough);
    cx->here = loop->loc;
    if (isinf(s.best.cycles) && s.smallest.region) {
        s.best.obstacle.text = NULL;
        obstruct(cx, &s.best.obstacle,
                 "fit this loop's tiles in L1: they take %" PRId64
                 " bytes (%s), and a core has room for %" PRId64 "; use smaller tiles",
                 s.smallest.l1_bytes, list_room(cx, &s.smallest), room);
    } else if (isinf(s.best.cycles) && is_thorough) {
        cx->here = here;
        return plan_serially(cx, machine, loop, s.best.obstacle);
    }
    s.best.cycles += LAUNCH_CYCLES;
    cx->here = here;
    return s.best;
}
