#pragma once

#include <tl/compute/tile_move_copy.h>

#include "reconfig_data_format.h"

inline void copy_init(uint32_t cb, TL_AT) { TL_FPU_INIT(tl::unary(TL_FPU_COPY, cb)); }
inline void copy_block(uint32_t cb, uint32_t itile, uint32_t idst, uint32_t tiles, TL_AT) {
    for (uint32_t i = 0; i < tiles; i++) TL_FPU(tl::unary(TL_FPU_COPY, cb), itile + i, 0, idst + i);
}
