#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(rounding_op_tile)
TL_UNARY_CALL(floor)
TL_UNARY_CALL(ceil)
TL_WITH_INTEGER_CALL(round, int32_t) // to that many decimals

// On the chip, floor_tile and ceil_tile pass through 16-bit integers, and these through 32-bit
// ones.
inline void floor_tile_float32(uint32_t idst, TL_AT) {
    TL_SFPU(TL_SFPU_floor, TL_ACCURATE, idst, {idst});
}
inline void ceil_tile_float32(uint32_t idst, TL_AT) {
    TL_SFPU(TL_SFPU_ceil, TL_ACCURATE, idst, {idst});
}
