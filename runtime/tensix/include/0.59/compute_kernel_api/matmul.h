#pragma once

#include <compute_kernel_api/common.h>
#include <tl/compute/matmul.h>

inline void mm_init(uint32_t in0, uint32_t in1, uint32_t out, uint32_t transpose = 0, TL_AT) {
    TL_CALL(startup, in1, in0, out);
    TL_FPU_INIT(tl::matmul(in0, in1, transpose != 0));
}
inline void mm_init_short(uint32_t in0, uint32_t in1, uint32_t transpose = 0, TL_AT) {
    TL_FPU_INIT(tl::matmul(in0, in1, transpose != 0));
}
inline void mm_init_short_with_dt(uint32_t in0, uint32_t in1, uint32_t old_src_a,
                                  uint32_t transpose = 0, TL_AT) {
    TL_CALL(reconfigure, TL_SRC_A, old_src_a, in1);
    TL_FPU_INIT(tl::matmul(in0, in1, transpose != 0));
}

inline void mm_block_init(uint32_t in0, uint32_t in1, uint32_t out, uint32_t transpose = 0,
                          uint32_t ct = 1, uint32_t rt = 1, uint32_t kt = 1, TL_AT) {
    TL_CALL(startup, in1, in0, out);
    TL_FPU_INIT(tl::matmul(in0, in1, transpose != 0, ct, rt, kt));
}
inline void mm_block_init_short(uint32_t in0, uint32_t in1, uint32_t transpose = 0, uint32_t ct = 1,
                                uint32_t rt = 1, uint32_t kt = 1, TL_AT) {
    TL_FPU_INIT(tl::matmul(in0, in1, transpose != 0, ct, rt, kt));
}
inline void mm_block_init_short_with_dt(uint32_t in0, uint32_t in1, uint32_t old_src_a,
                                        uint32_t transpose = 0, uint32_t ct = 1, uint32_t rt = 1,
                                        uint32_t kt = 1, TL_AT) {
    TL_CALL(reconfigure, TL_SRC_A, old_src_a, in1);
    TL_FPU_INIT(tl::matmul(in0, in1, transpose != 0, ct, rt, kt));
}

inline void matmul_tiles(uint32_t in0, uint32_t in1, uint32_t i0, uint32_t i1, uint32_t idst,
                         uint32_t transpose, TL_AT) {
    TL_FPU(tl::matmul(in0, in1, transpose != 0), i0, i1, idst);
}
