#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(mask_tile)

// Zeroes the data where the mask is zero. The chip takes the mask from slot idst + 1, whatever
// `mask` says.
inline void mask_tile(uint32_t idst, uint32_t mask, TL_AT) {
    TL_SFPU(TL_SFPU_mask, TL_ACCURATE, idst, {idst, mask});
}
