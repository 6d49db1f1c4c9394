#pragma once

#include <tl/compute.h>

// 0.81 deprecates both.
inline void unary_op_init_common(uint32_t cb, uint32_t out, TL_AT) {
    TL_CALL(startup, cb, cb, out);
    TL_FPU_INIT(tl::unary(TL_FPU_COPY, cb));
}
inline void init_sfpu(uint32_t cb, uint32_t out, TL_AT) {
    TL_CALL(startup, cb, cb, out);
    TL_FPU_INIT(tl::unary(TL_FPU_COPY, cb));
}
