#pragma once

#include <tl/compute/tilize.h>

// Block `block` of `width` tiles goes to its place in rows that are `full` tiles wide.
#define TL_UNTILIZE_BLOCK(block)                                                            \
    if (height != 1) TL_CALL(fail, "the simulator untilizes one row of tiles at a time");   \
    TL_CALL(dst, TL_ACQUIRE);                                                               \
    for (uint32_t i = 0; i < width; i++)                                                    \
        TL_FPU(tl::relayout(TL_FPU_UNTILIZE, icb, full), i, 0, i);                          \
    TL_CALL(dst, TL_COMMIT);                                                                \
    TL_CALL(dst, TL_WAIT);                                                                  \
    for (uint32_t i = 0; i < width; i++) TL_CALL(pack, i, ocb, (block) * width + i, false); \
    TL_CALL(dst, TL_RELEASE)

inline void pack_untilize_uninit(uint32_t ocb, TL_AT) { TL_CALL(fpu_uninit); }
