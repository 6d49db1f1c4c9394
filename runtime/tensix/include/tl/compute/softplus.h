#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(softplus_tile)

// Each scalar is the bits of an f32.
inline void softplus_tile(uint32_t idst, uint32_t beta, uint32_t beta_reciprocal,
                          uint32_t threshold, TL_AT) {
    TL_SFPU(TL_SFPU_softplus, TL_ACCURATE, idst, {idst}, {beta, beta_reciprocal, threshold});
}
