#pragma once

#include <tl/compute/pack.h>

inline void pack_block(uint32_t idst, uint32_t cb, uint32_t tiles, TL_AT) {
    for (uint32_t i = 0; i < tiles; i++) TL_CALL(pack, idst + i, cb, -1, true);
}
