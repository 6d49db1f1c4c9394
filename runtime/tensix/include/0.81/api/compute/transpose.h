#pragma once

#include <api/compute/common.h>
#include <tl/compute.h>

inline void transpose_init(uint32_t cb, TL_AT) { TL_FPU_INIT(tl::unary(TL_FPU_TRANSPOSE, cb)); }
inline void transpose_tile(uint32_t cb, uint32_t itile, uint32_t idst, TL_AT) {
    TL_FPU(tl::unary(TL_FPU_TRANSPOSE, cb), itile, 0, idst);
}
