#include "compiler/passes/passes.h"

const Pass shared_passes[] = {
    {"normalize", normalize, LEVEL_NORMAL, false},
    {"simplify", simplify, LEVEL_NORMAL, true},
    {"fuse", fuse, LEVEL_NORMAL, true},
    {0},
};
