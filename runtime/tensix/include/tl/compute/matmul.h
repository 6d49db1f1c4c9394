#pragma once

#include <tl/compute.h>

// One step of K: DST[idst + r * ct + c] += in0[i0 + r * kt] * in1[i1 + c], for r < rt and c < ct.
// in0 passes through SrcB and in1 through SrcA. `transpose` flips each tile of in1.
inline void matmul_block(uint32_t in0, uint32_t in1, uint32_t i0, uint32_t i1, uint32_t idst,
                         uint32_t transpose, uint32_t ct, uint32_t rt, uint32_t kt, TL_AT) {
    TL_FPU(tl::matmul(in0, in1, transpose != 0, ct, rt, kt), i0, i1, idst);
}
