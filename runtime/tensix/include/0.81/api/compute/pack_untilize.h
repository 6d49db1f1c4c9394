#pragma once

#include <api/compute/common.h>
#include <tl/compute/pack_untilize.h>

template <uint32_t width = 8, uint32_t full = width>
inline void pack_untilize_init(uint32_t icb, uint32_t ocb, TL_AT) {
    TL_FPU_INIT(tl::relayout(TL_FPU_UNTILIZE, icb, full));
}
template <uint32_t width = 8, uint32_t full = width>
inline void pack_untilize_block(uint32_t icb, uint32_t height, uint32_t ocb, uint32_t block = 0,
                                TL_AT) {
    TL_UNTILIZE_BLOCK(block);
}
