#pragma once

#include <tl/compute.h>

// The second operand is broadcast. A product needs a slot that this section has not used.
TL_ELTWISE(add_tiles_bcast_rows, TL_FPU_ADD, TL_PART_ROW)
TL_ELTWISE(add_tiles_bcast_cols, TL_FPU_ADD, TL_PART_COLUMN)
TL_ELTWISE(add_tiles_bcast_scalar, TL_FPU_ADD, TL_PART_SCALAR)
TL_ELTWISE(sub_tiles_bcast_cols, TL_FPU_SUB, TL_PART_COLUMN)
TL_ELTWISE(sub_tiles_bcast_scalar, TL_FPU_SUB, TL_PART_SCALAR)
TL_ELTWISE(mul_tiles_bcast_rows, TL_FPU_MUL, TL_PART_ROW)
TL_ELTWISE(mul_tiles_bcast_cols, TL_FPU_MUL, TL_PART_COLUMN)
TL_ELTWISE(mul_tiles_bcast_scalar, TL_FPU_MUL, TL_PART_SCALAR)

template <BroadcastType part> TL_ELTWISE(add_tiles_bcast, TL_FPU_ADD, part)
template <BroadcastType part> TL_ELTWISE(sub_tiles_bcast, TL_FPU_SUB, part)
template <BroadcastType part> TL_ELTWISE(mul_tiles_bcast, TL_FPU_MUL, part)
template <EltwiseBinaryType op, BroadcastType part> TL_ELTWISE(any_tiles_bcast, op, part)

// The tile passes through SrcB.
template <BroadcastType part>
inline void unary_bcast(uint32_t cb, uint32_t itile, uint32_t idst, TL_AT) {
    TL_FPU(tl::broadcast<part>(cb), itile, 0, idst);
}
