#pragma once

#include <tl/compute/reconfig_data_format.h>

#include "src_order.h"

template <SrcOrder order = SrcOrder::Regular>
inline void reconfig_data_format(uint32_t a, uint32_t b, TL_AT) {
    TL_CALL(configure, order == SrcOrder::Regular ? TL_SRC_A : TL_SRC_B, a);
    TL_CALL(configure, order == SrcOrder::Regular ? TL_SRC_B : TL_SRC_A, b);
}
template <SrcOrder order = SrcOrder::Regular>
inline void reconfig_data_format(uint32_t old_a, uint32_t a, uint32_t old_b, uint32_t b, TL_AT) {
    TL_CALL(reconfigure, order == SrcOrder::Regular ? TL_SRC_A : TL_SRC_B, old_a, a);
    TL_CALL(reconfigure, order == SrcOrder::Regular ? TL_SRC_B : TL_SRC_A, old_b, b);
}
inline void pack_reconfig_data_format(uint32_t cb, TL_AT) { TL_CALL(configure, TL_PACKER, cb); }
inline void pack_reconfig_data_format(uint32_t old_cb, uint32_t new_cb, TL_AT) {
    TL_CALL(reconfigure, TL_PACKER, old_cb, new_cb);
}
