#pragma once

#include <tl/compute.h>

TL_UNARY(abs)
TL_UNARY(sign)
TL_UNARY(square)
TL_UNARY(exp2)
TL_UNARY(silu)
TL_WITH_SCALAR(unary_max)
TL_WITH_SCALAR(unary_min)

TL_FLAGGED_INIT(sigmoid, false)
template <VectorMode mode = VectorMode::RC, bool approximate = false>
inline void sigmoid_tile(uint32_t idst, TL_AT) {
    TL_SFPU(TL_SFPU_sigmoid, approximate, idst, {idst});
}
