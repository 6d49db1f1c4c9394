#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(fill_tile)
inline void fill_tile(uint32_t idst, float value, TL_AT) {
    TL_SFPU(TL_SFPU_fill, TL_ACCURATE, idst, {}, {tl::bits(value)});
}
inline void fill_tile_bitcast(uint32_t idst, uint32_t bits, TL_AT) {
    TL_SFPU(TL_SFPU_fill, TL_ACCURATE, idst, {}, {bits});
}
