#include "backends/cpu/tiles/fusion.h"

#include "backends/cpu/blocking.h"
#include "compiler/passes/passes.h"

enum { LONGEST_BLOCK = 128 };

static FusionCosts costs_of(const CpuMachine *machine) {
    Blocking blocking = blocking_for(machine, TYPE_F32);
    int64_t bytes = element_bytes(TYPE_F32);
    return (FusionCosts){
        /* A tile shares L1 with its inputs and results. */
        .tile_elements = machine->l1_bytes / 4 / bytes,
        .cached_elements = machine->l2_bytes / bytes,
        .run = 4 * line_length(TYPE_F32),
        .row_multiple = blocking.kernel.rows,
        .fewest_rows = 8 * blocking.kernel.rows,
        .most_rows = 32 * blocking.kernel.rows,
        .block = machine->l1_bytes / CACHE_LINE_BYTES < LONGEST_BLOCK
                     ? machine->l1_bytes / CACHE_LINE_BYTES
                     : LONGEST_BLOCK,
        .store_cost = 8,
    };
}

Node *cpu_split(Context *cx, Node *function, const void *machine) {
    FusionCosts costs = costs_of(machine);
    return split(cx, function, &costs);
}

Node *cpu_group(Context *cx, Node *function, const void *machine) {
    FusionCosts costs = costs_of(machine);
    return group(cx, function, &costs);
}

Node *cpu_stream(Context *cx, Node *function, const void *machine) {
    FusionCosts costs = costs_of(machine);
    return stream(cx, function, &costs);
}
