#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(copy_dest_values)

// Later releases take these in the other order.
inline void copy_dest_values(uint32_t to, uint32_t from, TL_AT) {
    TL_SFPU(TL_SFPU_copy, TL_ACCURATE, to, {from});
}
