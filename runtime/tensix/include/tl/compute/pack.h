#pragma once

#include <tl/compute.h>

// Unless out of order, it ignores `page` and packs after the tile that it packed last.
template <bool out_of_order = false>
inline void pack_tile(uint32_t idst, uint32_t cb, uint32_t page = out_of_order ? 0 : ~0U, TL_AT) {
    TL_CALL(pack, idst, cb, out_of_order || page != ~0U ? int64_t(page) : -1, !out_of_order);
}
inline void pack_reconfig_l1_acc(uint32_t on, TL_AT) { TL_CALL(pack_accumulate, on); }
