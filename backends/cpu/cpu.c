#include "backends/cpu/cpu.h"

#include "backends/cpu/passes.h"

const Pass cpu_passes[] = {
    {"tile", cpu_tile, LEVEL_NORMAL, true},
    {"bufferize", bufferize, LEVEL_BUFFER, false},
    {"pack", pack, LEVEL_BUFFER, true},
    {"vectorize", vectorize, LEVEL_VECTOR, false},
    {"plan-scratch", plan_scratch, LEVEL_VECTOR, false},
    {"legalize", legalize, LEVEL_VECTOR, false},
    {"parallelize", parallelize, LEVEL_MACHINE, false},
    {0},
};
