#pragma once

#include <compute_kernel_api/common.h>
#include <tl/compute.h>

inline void transpose_wh_init(uint32_t cb, uint32_t out, TL_AT) {
    TL_CALL(startup, cb, cb, out);
    TL_FPU_INIT(tl::unary(TL_FPU_TRANSPOSE, cb));
}
inline void transpose_wh_init_short(uint32_t cb, TL_AT) {
    TL_FPU_INIT(tl::unary(TL_FPU_TRANSPOSE, cb));
}
inline void transpose_wh_tile(uint32_t cb, uint32_t itile, uint32_t idst, TL_AT) {
    TL_FPU(tl::unary(TL_FPU_TRANSPOSE, cb), itile, 0, idst);
}
