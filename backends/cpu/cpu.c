#include "backends/cpu/cpu.h"

#include "backends/cpu/passes.h"

const Pass cpu_passes[] = {
    {"tile", cpu_tile, LEVEL_NORMAL},
    {"bufferize", bufferize, LEVEL_BUFFER},
    {"pack", pack, LEVEL_BUFFER},
    {"vectorize", vectorize, LEVEL_VECTOR},
    {"plan-scratch", plan_scratch, LEVEL_VECTOR},
    {"legalize", legalize, LEVEL_VECTOR},
    {"parallelize", parallelize, LEVEL_MACHINE},
    {0},
};
