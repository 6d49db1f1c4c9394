#pragma once

#include <api/compute/src_order.h>
#include <tl/compute.h>

template <SrcOrder order = SrcOrder::Regular>
inline void compute_kernel_hw_startup(uint32_t a, uint32_t b, uint32_t out, TL_AT) {
    const bool reverse = order == SrcOrder::Reverse;
    TL_CALL(startup, reverse ? b : a, reverse ? a : b, out);
}
inline void compute_kernel_hw_startup(uint32_t in, uint32_t out, TL_AT) {
    TL_CALL(startup, in, in, out);
}
