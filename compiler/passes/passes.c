#include "compiler/passes/passes.h"

const Pass shared_passes[] = {
    {"normalize", normalize, LEVEL_NORMAL},
    {"simplify", simplify, LEVEL_NORMAL},
    {"fuse", fuse, LEVEL_NORMAL},
    {0},
};
