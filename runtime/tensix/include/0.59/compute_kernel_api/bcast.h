#pragma once

#include <compute_kernel_api/common.h>
#include <tl/compute/bcast.h>

TL_ELTWISE_INIT(add_bcast_rows_init_short, TL_FPU_ADD, TL_PART_ROW)
TL_ELTWISE_INIT(add_bcast_cols_init_short, TL_FPU_ADD, TL_PART_COLUMN)
TL_ELTWISE_INIT(add_bcast_scalar_init_short, TL_FPU_ADD, TL_PART_SCALAR)
TL_ELTWISE_INIT(sub_bcast_cols_init_short, TL_FPU_SUB, TL_PART_COLUMN)
TL_ELTWISE_INIT(sub_tiles_bcast_scalar_init_short, TL_FPU_SUB, TL_PART_SCALAR)
TL_ELTWISE_INIT(mul_bcast_rows_init_short, TL_FPU_MUL, TL_PART_ROW)
TL_ELTWISE_INIT(mul_bcast_cols_init_short, TL_FPU_MUL, TL_PART_COLUMN)
TL_ELTWISE_INIT(mul_tiles_bcast_scalar_init_short, TL_FPU_MUL, TL_PART_SCALAR)

// These two start the engines afresh, so they cannot stand in a DST section.
template <EltwiseBinaryType op, BroadcastType part>
inline void init_bcast(uint32_t a, uint32_t b, uint32_t out, TL_AT) {
    TL_CALL(startup, a, b, out);
    TL_FPU_INIT(tl::binary(op, a, b, part));
}
template <BroadcastType part> inline void unary_bcast_init(uint32_t cb, uint32_t out, TL_AT) {
    TL_CALL(startup, cb, cb, out);
    TL_FPU_INIT(tl::broadcast<part>(cb));
}
