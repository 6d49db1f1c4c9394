#pragma once

#include <api/compute/common.h>
#include <tl/compute/bcast.h>

TL_ELTWISE(sub_tiles_bcast_rows, TL_FPU_SUB, TL_PART_ROW)

TL_ELTWISE_INIT(add_bcast_rows_init, TL_FPU_ADD, TL_PART_ROW)
TL_ELTWISE_INIT(add_bcast_cols_init, TL_FPU_ADD, TL_PART_COLUMN)
TL_ELTWISE_INIT(add_bcast_scalar_init, TL_FPU_ADD, TL_PART_SCALAR)
TL_ELTWISE_INIT(sub_bcast_rows_init, TL_FPU_SUB, TL_PART_ROW)
TL_ELTWISE_INIT(sub_bcast_cols_init, TL_FPU_SUB, TL_PART_COLUMN)
TL_ELTWISE_INIT(sub_bcast_scalar_init, TL_FPU_SUB, TL_PART_SCALAR)
TL_ELTWISE_INIT(mul_bcast_rows_init, TL_FPU_MUL, TL_PART_ROW)
TL_ELTWISE_INIT(mul_bcast_cols_init, TL_FPU_MUL, TL_PART_COLUMN)
TL_ELTWISE_INIT(mul_bcast_scalar_init, TL_FPU_MUL, TL_PART_SCALAR)
template <EltwiseBinaryType op, BroadcastType part> TL_ELTWISE_INIT(bcast_init, op, part)

template <BroadcastType part> inline void unary_bcast_init(uint32_t cb, TL_AT) {
    TL_FPU_INIT(tl::broadcast<part>(cb));
}
template <BroadcastType part> inline void unary_bcast_uninit(uint32_t cb, TL_AT) {
    TL_CALL(fpu_uninit);
}
