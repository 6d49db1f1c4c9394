/* fusion.c: the shared fusion passes, with Tensix's costs. Each choice is tried and timed. */
#include "backends/tensix/launches/nests.h"
#include "compiler/passes/passes.h"

#include <math.h>

/* In tiles: the most rows of a group, and the lengths of a streamed block. */
enum { MOST_ROWS = 8, SHORTEST_BLOCK = 2, LONGEST_BLOCK = 16 };

static double time_of(Context *cx, const void *machine, Nodes statements) {
    return launch_cycles(cx, machine, statements);
}

static FusionCosts costs_of(const TensixMachine *machine, int64_t block) {
    return (FusionCosts){.row_multiple = TILE_SIDE,
                         .most_rows = (int64_t)MOST_ROWS * TILE_SIDE,
                         .block = block,
                         .granule = TILE_SIDE,
                         .time_of = time_of,
                         .machine = machine};
}

Node *best_stream(Context *cx, const TensixMachine *machine, Node *loop, double *cycles) {
    bool explains = cx->remarks.wanted;
    cx->remarks.wanted = false;
    int64_t best = 0;
    *cycles = INFINITY;
    for (int64_t tiles = SHORTEST_BLOCK; tiles <= LONGEST_BLOCK; tiles *= 2) {
        FusionCosts costs = costs_of(machine, tiles * TILE_SIDE);
        Node *streamed = stream_loop(cx, loop, &costs);
        if (streamed == loop) break;
        double own = plan_launch(cx, machine, streamed, l1_room(machine), true).cycles;
        if (own >= *cycles) break;
        *cycles = own;
        best = tiles * TILE_SIDE;
    }
    /* Whole rows are only worth it if they fit as they are. */
    double whole = plan_launch(cx, machine, loop, l1_room(machine), isinf(*cycles)).cycles;
    cx->remarks.wanted = explains;
    if (whole > *cycles) {
        FusionCosts costs = costs_of(machine, best);
        return stream_loop(cx, loop, &costs);
    }
    *cycles = whole;
    return loop;
}

Node *tensix_group(Context *cx, Node *function, const void *machine) {
    machine = machine_for(cx, function, machine);
    FusionCosts costs = costs_of(machine, 0);
    return group(cx, function, &costs);
}

Node *tensix_stream(Context *cx, Node *function, const void *machine) {
    machine = machine_for(cx, function, machine);
    Nodes body = operands_of(cx, ir_last(function));
    bool has_streamed = false;
    for (size_t i = 0; i < body.count; i++) {
        double cycles = 0;
        Node *loop = body.items[i];
        if (loop->op == OP_PARALLEL) body.items[i] = best_stream(cx, machine, loop, &cycles);
        has_streamed |= body.items[i] != loop;
    }
    if (!has_streamed) return function;
    return simplify(cx, ir_with_body(cx, function, ir_block(cx, body)), NULL);
}
