#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(clamp_tile)
inline void clamp_tile(uint32_t idst, uint32_t low_bits, uint32_t high_bits, TL_AT) {
    TL_SFPU(TL_SFPU_clamp, TL_ACCURATE, idst, {idst}, {low_bits, high_bits});
}
