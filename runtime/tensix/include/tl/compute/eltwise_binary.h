#pragma once

#include <tl/compute.h>

// mul_tiles adds its product to DST, so it needs a slot that this section has not used.
TL_ELTWISE(add_tiles, TL_FPU_ADD, TL_PART_ALL)
TL_ELTWISE(sub_tiles, TL_FPU_SUB, TL_PART_ALL)
TL_ELTWISE(mul_tiles, TL_FPU_MUL, TL_PART_ALL)
