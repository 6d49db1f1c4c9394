#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(where_tile)

template <DataFormat format>
inline void where_tile(uint32_t condition, uint32_t if_true, uint32_t if_false, uint32_t odst,
                       TL_AT) {
    TL_SFPU(TL_SFPU_where, TL_ACCURATE, odst, {condition, if_true, if_false});
}
