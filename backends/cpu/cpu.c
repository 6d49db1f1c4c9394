#include "backends/cpu/cpu.h"

#include "backends/cpu/passes.h"
#include "backends/cpu/tiles/fusion.h"

const Pass cpu_passes[] = {
    {"untile", untile, LEVEL_NORMAL, true},
    {"nest", nest_sums, LEVEL_NORMAL, true},
    {"split", cpu_split, LEVEL_NORMAL, true},
    {"group", cpu_group, LEVEL_NORMAL, true},
    {"stream", cpu_stream, LEVEL_NORMAL, true},
    {"move-guards", move_guards, LEVEL_NORMAL, true},
    {"parts", reduce_in_parts, LEVEL_NORMAL, true},
    {"tile", cpu_tile, LEVEL_NORMAL, false},
    {"bufferize", bufferize, LEVEL_BUFFER, false},
    {"partition", partition, LEVEL_BUFFER, true},
    {"pack", pack, LEVEL_BUFFER, true},
    {"peel", peel, LEVEL_BUFFER, true},
    {"unbranch", unbranch, LEVEL_BUFFER, false},
    {"vectorize", vectorize, LEVEL_VECTOR, false},
    {"plan-scratch", plan_scratch, LEVEL_VECTOR, false},
    {"name-offsets", name_offsets, LEVEL_VECTOR, true},
    {"legalize", legalize, LEVEL_VECTOR, false},
    {"parallelize", parallelize, LEVEL_MACHINE, false},
    {0},
};
