#pragma once

#include <tl/compute/compute_kernel_api.h>

TL_FLAGGED(rsqrt, true)
TL_UNARY(log)
TL_UNARY(expm1)
TL_UNARY(asin)
TL_UNARY(acos)
TL_UNARY(atan)
TL_UNARY(eqz)
TL_UNARY(nez)
TL_UNARY(ltz)
TL_UNARY(lez)
TL_UNARY(gtz)
TL_UNARY(gez)
TL_WITH_SCALAR(unary_eq)
TL_WITH_SCALAR(unary_ne)
TL_WITH_SCALAR(unary_lt)
TL_WITH_SCALAR(unary_gt)

// This release has only a table of three straight lines for tanh, which is off by up to 0.15.
TL_SFPU_INIT(tanh_tile)
inline void tanh_tile(uint32_t idst, TL_AT) {
    TL_SFPU(TL_SFPU_tanh_by_table, TL_ACCURATE, idst, {idst});
}

TL_SFPU_INIT(power_tile)
TL_WITH_INTEGER_CALL(power, uint32_t)
