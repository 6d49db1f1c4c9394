// tilize.h: between tiles and 32 rows that lie one after another. These calls take DST themselves.
#pragma once

#include <tl/compute.h>

namespace tl {
inline tl_fpu relayout(tl_fpu_op op, uint32_t cb, uint32_t columns) {
    return {op, {cb, cb}, TL_PART_ALL, TL_REUSE_NONE, 0, 0, columns};
}
} // namespace tl

inline void tilize_block(uint32_t icb, uint32_t tiles, uint32_t ocb, TL_AT) {
    for (uint32_t i = 0; i < tiles; i++) {
        TL_CALL(dst, TL_ACQUIRE);
        TL_FPU(tl::relayout(TL_FPU_TILIZE, icb, tiles), i, 0, 0);
        TL_CALL(dst, TL_COMMIT);
        TL_CALL(dst, TL_WAIT);
        TL_CALL(pack, 0, ocb, -1, true);
        TL_CALL(dst, TL_RELEASE);
    }
}
inline void tilize_uninit(uint32_t icb, uint32_t ocb, TL_AT) { TL_CALL(fpu_uninit); }
