#pragma once

#include <compute_kernel_api/common.h>
#include <tl/compute/pack_untilize.h>

template <uint32_t width = 8, uint32_t full = width>
inline void pack_untilize_init(uint32_t icb, uint32_t ocb, TL_AT) {
    TL_CALL(startup, icb, icb, ocb);
    TL_FPU_INIT(tl::relayout(TL_FPU_UNTILIZE, icb, full));
}
template <uint32_t width = 8, uint32_t full = width>
inline void pack_untilize_init_short(uint32_t icb, uint32_t ocb, TL_AT) {
    TL_FPU_INIT(tl::relayout(TL_FPU_UNTILIZE, icb, full));
}
template <uint32_t width = 8, uint32_t full = width>
inline void pack_untilize_block(uint32_t icb, uint32_t height, uint32_t ocb, TL_AT) {
    TL_UNTILIZE_BLOCK(0);
}
