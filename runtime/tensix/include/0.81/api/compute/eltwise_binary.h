#pragma once

#include <api/compute/common.h>
#include <tl/compute/eltwise_binary.h>

TL_ACCUMULATING_INIT(add_init, TL_FPU_ADD)
TL_ACCUMULATING_INIT(sub_init, TL_FPU_SUB)
TL_ACCUMULATING_INIT(mul_init, TL_FPU_MUL)

// DEST_TO_SRCA gives DST op tile, with the tile in SrcB. DEST_TO_SRCB gives tile op DST, with it in
// SrcA.
#define TL_REUSE_DEST(name, op)                                                               \
    template <EltwiseBinaryReuseDestType reuse> inline void name##_init(uint32_t cb, TL_AT) { \
        TL_FPU_INIT(tl::reusing(op, reuse, cb));                                              \
    }                                                                                         \
    template <EltwiseBinaryReuseDestType reuse>                                               \
    inline void name##_tiles(uint32_t cb, uint32_t itile, uint32_t idst, TL_AT) {             \
        TL_FPU(tl::reusing(op, reuse, cb), itile, itile, idst);                               \
    }

TL_REUSE_DEST(add_reuse_dest, TL_FPU_ADD)
TL_REUSE_DEST(sub_reuse_dest, TL_FPU_SUB)
TL_REUSE_DEST(mul_reuse_dest, TL_FPU_MUL)
