#pragma once

#include <tl/compute.h>

inline void copy_tile(uint32_t cb, uint32_t itile, uint32_t idst, TL_AT) {
    TL_FPU(tl::unary(TL_FPU_COPY, cb), itile, 0, idst);
}

// 0.81 deprecates these three.
inline void copy_tile_init(uint32_t cb, TL_AT) { TL_FPU_INIT(tl::unary(TL_FPU_COPY, cb)); }
inline void copy_tile_to_dst_init_short(uint32_t cb, TL_AT) {
    TL_FPU_INIT(tl::unary(TL_FPU_COPY, cb));
}
inline void copy_tile_to_dst_init_short_with_dt(uint32_t old_cb, uint32_t cb, TL_AT) {
    TL_CALL(reconfigure, TL_SRC_A, old_cb, cb);
    TL_FPU_INIT(tl::unary(TL_FPU_COPY, cb));
}
