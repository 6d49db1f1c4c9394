#pragma once

#include <api/compute/common.h>
#include <tl/compute.h>

template <PoolType op, ReduceDim dim>
inline void reduce_init(uint32_t cb, uint32_t scaler, uint32_t out, TL_AT) {
    TL_FPU_INIT(tl::binary(op, cb, scaler, dim));
}
inline void reduce_uninit(uint32_t cb = 0, TL_AT) { TL_CALL(fpu_uninit); }

// The scaler is the second operand. It passes through SrcB, but through SrcA for a sum of rows.
template <PoolType op, ReduceDim dim> TL_ELTWISE(reduce_tile, op, dim)
