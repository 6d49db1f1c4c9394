#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(copy_dest_values)

template <DataFormat format> inline void copy_dest_values(uint32_t from, uint32_t to, TL_AT) {
    TL_SFPU(TL_SFPU_copy, TL_ACCURATE, to, {from});
}
