#pragma once

#include <compute_kernel_api/common.h>
#include <tl/compute.h>

// A kernel defines REDUCE_OP and REDUCE_DIM before it includes this header.
template <bool at_start, PoolType op = REDUCE_OP, ReduceDim dim = REDUCE_DIM>
inline void reduce_init(uint32_t cb, uint32_t scaler, uint32_t out, TL_AT) {
    TL_CALL(startup, cb, scaler, out);
    TL_FPU_INIT(tl::binary(op, cb, scaler, dim));
}
template <bool at_start, PoolType op = REDUCE_OP, ReduceDim dim = REDUCE_DIM>
inline void reduce_init_delta(uint32_t cb, uint32_t scaler, uint32_t out, TL_AT) {
    TL_FPU_INIT(tl::binary(op, cb, scaler, dim));
}
template <PoolType op = REDUCE_OP, ReduceDim dim = REDUCE_DIM>
inline void reduce_init_short(uint32_t cb, uint32_t scaler, uint32_t out, TL_AT) {
    TL_FPU_INIT(tl::binary(op, cb, scaler, dim));
}
template <ReduceDim dim = REDUCE_DIM> inline void reduce_revert_delta(uint32_t out, TL_AT) {
    TL_CALL(fpu_uninit);
}

template <PoolType op = REDUCE_OP, ReduceDim dim = REDUCE_DIM> TL_ELTWISE(reduce_tile, op, dim)
