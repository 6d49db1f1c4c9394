#pragma once

#include <compute_kernel_api/common.h>
#include <tl/compute/eltwise_binary.h>

inline void binary_op_init_common(uint32_t a, uint32_t b, uint32_t out, TL_AT) {
    TL_CALL(startup, a, b, out);
}

TL_ACCUMULATING_INIT(add_tiles_init, TL_FPU_ADD)
TL_ACCUMULATING_INIT(sub_tiles_init, TL_FPU_SUB)
TL_ELTWISE_INIT(mul_tiles_init, TL_FPU_MUL, TL_PART_ALL)

// DEST_TO_SRCA gives DST op tile, with the tile in SrcB. DEST_TO_SRCB gives tile op DST, with it in
// SrcA.
template <EltwiseBinaryType op, EltwiseBinaryReuseDestType reuse>
inline void binary_dest_reuse_tiles_init(uint32_t cb, TL_AT) {
    TL_FPU_INIT(tl::reusing(op, reuse, cb));
}
template <EltwiseBinaryType op, EltwiseBinaryReuseDestType reuse>
inline void binary_dest_reuse_tiles(uint32_t cb, uint32_t itile, uint32_t idst, TL_AT) {
    TL_FPU(tl::reusing(op, reuse, cb), itile, itile, idst);
}
