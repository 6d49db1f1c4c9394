#pragma once

#include <tl/compute/tile_move_copy.h>

inline void copy_block_matmul_partials(uint32_t cb, uint32_t itile, uint32_t idst, uint32_t tiles,
                                       TL_AT) {
    for (uint32_t i = 0; i < tiles; i++) TL_FPU(tl::unary(TL_FPU_COPY, cb), itile + i, 0, idst + i);
}
