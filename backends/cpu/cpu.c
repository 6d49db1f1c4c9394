#include "backends/cpu/cpu.h"

#include "backends/cpu/passes.h"

const Pass cpu_passes[] = {
    {"tile", cpu_tile, LEVEL_NORMAL, true},
    {"bufferize", bufferize, LEVEL_BUFFER, false},
    {"partition", partition, LEVEL_BUFFER, true},
    {"pack", pack, LEVEL_BUFFER, true},
    {"peel", peel, LEVEL_BUFFER, true},
    {"unbranch", unbranch, LEVEL_BUFFER, false},
    {"vectorize", vectorize, LEVEL_VECTOR, false},
    {"plan-scratch", plan_scratch, LEVEL_VECTOR, false},
    {"legalize", legalize, LEVEL_VECTOR, false},
    {"parallelize", parallelize, LEVEL_MACHINE, false},
    {0},
};
