#pragma once

#include <tl/compute/pack.h>

inline void matmul_pack_tile(uint32_t idst, uint32_t cb, uint32_t tiles, TL_AT) {
    for (uint32_t i = 0; i < tiles; i++) TL_CALL(pack, idst + i, cb, -1, true);
}
inline void pack_reconfig_data_format(uint32_t cb, TL_AT) { TL_CALL(configure, TL_PACKER, cb); }
inline void pack_reconfig_data_format(uint32_t old_cb, uint32_t new_cb, TL_AT) {
    TL_CALL(reconfigure, TL_PACKER, old_cb, new_cb);
}
