#pragma once

#include <api/compute/common.h>
#include <tl/compute/matmul.h>

inline void matmul_init(uint32_t in0, uint32_t in1, uint32_t transpose = 0, TL_AT) {
    TL_FPU_INIT(tl::matmul(in0, in1, transpose != 0));
}
inline void matmul_block_init(uint32_t in0, uint32_t in1, uint32_t transpose = 0, uint32_t ct = 1,
                              uint32_t rt = 1, uint32_t kt = 1, TL_AT) {
    TL_FPU_INIT(tl::matmul(in0, in1, transpose != 0, ct, rt, kt));
}

inline void matmul_tiles(uint32_t in0, uint32_t in1, uint32_t i0, uint32_t i1, uint32_t idst,
                         TL_AT) {
    TL_FPU(tl::matmul(in0, in1, TL_AS_INITIALISED), i0, i1, idst);
}
