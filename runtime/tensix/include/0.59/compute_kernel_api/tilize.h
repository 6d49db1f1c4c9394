#pragma once

#include <compute_kernel_api/common.h>
#include <tl/compute/tilize.h>

inline void tilize_init(uint32_t icb, uint32_t tiles, uint32_t ocb, TL_AT) {
    TL_CALL(startup, icb, icb, ocb);
    TL_FPU_INIT(tl::relayout(TL_FPU_TILIZE, icb, tiles));
}
inline void tilize_init_short(uint32_t icb, uint32_t tiles, uint32_t ocb, TL_AT) {
    TL_FPU_INIT(tl::relayout(TL_FPU_TILIZE, icb, tiles));
}
