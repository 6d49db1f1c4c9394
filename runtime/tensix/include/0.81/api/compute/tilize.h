#pragma once

#include <api/compute/common.h>
#include <tl/compute/tilize.h>

inline void tilize_init(uint32_t icb, uint32_t tiles, uint32_t ocb, TL_AT) {
    TL_FPU_INIT(tl::relayout(TL_FPU_TILIZE, icb, tiles));
}
