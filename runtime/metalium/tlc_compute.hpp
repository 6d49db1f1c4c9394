// tlc_compute.hpp: compute calls that Metalium 0.59 lacks, or has only in a rough form. They take
// slots of a 32-bit DST, as those of later releases do.
#pragma once

#include "compute_kernel_api/tile_move_copy.h"

#ifdef TL_METALIUM // tlc's simulator runs no SFPI, but knows what each of these computes.

namespace tlc {
inline void start_math(TL_AT) { TL_CALL(widen_dst); }
inline void direct_copy_init(uint32_t cb, TL_AT) { TL_FPU_INIT(tl::unary(TL_FPU_COPY, cb)); }
TL_UNARY(exp)
TL_UNARY(log)
TL_UNARY(isnan)
TL_BINARY_TO_SLOT(eq_binary)
TL_BINARY_TO_SLOT(ne_binary)
TL_BINARY_TO_SLOT(lt_binary)
TL_BINARY_TO_SLOT(le_binary)
TL_SFPU_INIT(where_tile)
inline void where_tile(uint32_t condition, uint32_t first, uint32_t second, uint32_t odst, TL_AT) {
    TL_SFPU(TL_SFPU_where, TL_ACCURATE, odst, {condition, first, second});
}
} // namespace tlc

#else

#ifdef TRISC_MATH
#include "llk_math_eltwise_unary_sfpu_init.h"
#include "llk_math_eltwise_unary_sfpu_params.h"

// Each of these works on 32 elements. A comparison of vectors tests the sign of their difference,
// which is wrong for NaN, for equal infinities and for -0, so those are told by their bits.
namespace tlc::lanes {
using namespace sfpi;

constexpr int32_t infinity_bits = 0x7f800000, nan_bits = 0x7fc00000;
// A float of this size has no fraction, and its low bits count in ones.
constexpr float rounder = 0x1.8p23f;
constexpr int32_t rounder_bits = 0x4b400000;

sfpi_inline vInt bits(vFloat x) { return reinterpret<vInt>(x); }
sfpi_inline vInt magnitude(vFloat x) { return bits(setsgn(x, 0)); }
sfpi_inline vFloat from_bits(vInt word) { return reinterpret<vFloat>(word); }

sfpi_inline vFloat unless_nan(vFloat x, vFloat usual, vFloat otherwise) {
    v_if(magnitude(x) >= infinity_bits + 1) usual = otherwise;
    v_endif;
    return usual;
}

sfpi_inline vFloat isnan(vFloat x) { return unless_nan(x, 0.0f, 1.0f); }

template <bool less, bool equal, bool greater> sfpi_inline vFloat compare(vFloat a, vFloat b) {
    vFloat result = float(greater);
    v_if(a < b) result = float(less);
    v_endif;
    v_if((bits(a) ^ bits(b)) == 0) result = float(equal);
    v_endif;
    v_if((magnitude(a) | magnitude(b)) == 0) result = float(equal);
    v_endif;
    const vFloat unordered = float(less && greater);
    return unless_nan(a, unless_nan(b, result, unordered), unordered);
}

sfpi_inline vFloat where(vFloat condition, vFloat first, vFloat second) {
    v_if(magnitude(condition) == 0) first = second;
    v_endif;
    return first;
}

template <typename... Rest> sfpi_inline vFloat horner(vFloat x, vFloat sum, Rest... coefficients) {
    ((sum = sum * x + coefficients), ...);
    return sum;
}

// e^x = 2^n e^r, where |r| <= log(2) / 2.
sfpi_inline vFloat exp(vFloat x) {
    vFloat r = x;
    v_if(setsgn(x, 0) >= 100.0f) r = setsgn(vFloat(100.0f), x);
    v_endif;
    const vFloat rounded = r * 1.44269504f + rounder, n = rounded - rounder;
    r = n * -0.693359375f + r;
    r = n * 2.12194440e-4f + r;
    vFloat result =
        horner(r, 1.0f / 5040, 1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f, 1.0f);
    const vInt exponent = bits(rounded) - rounder_bits + exexp_nodebias(result);
    result = setexp(result, exponent);
    v_if(exponent < 1) result = 0.0f;
    v_endif;
    v_if(exponent >= 255) result = from_bits(infinity_bits);
    v_endif;
    return unless_nan(x, result, x);
}

// log(x) = n log(2) + log(1 + f), where 1 + f is within a factor of sqrt(2) of 1. The polynomial is
// a least-squares fit at Chebyshev nodes.
sfpi_inline vFloat log(vFloat x) {
    vFloat n = from_bits(exexp(x) + rounder_bits) - rounder, f = setexp(x, 127);
    v_if(f >= 1.41421356f) {
        f = f * 0.5f;
        n = n + 1.0f;
    }
    v_endif;
    f = f - 1.0f;
    vFloat result = horner(f, 0.0900538191f, -0.142596137f, 0.148068091f, -0.165748571f,
                           0.199730657f, -0.250016147f, 0.333336605f, -0.499999948f, 1.0f);
    result = n * 0.693147181f + result * f;
    v_if(exexp_nodebias(x) == 255) result = x;
    v_endif;
    v_if(bits(x) < 0) result = from_bits(nan_bits);
    v_endif;
    v_if(exexp_nodebias(x) == 0) result = setsgn(from_bits(infinity_bits), 1);
    v_endif;
    return result;
}

template <auto function, typename... Slots>
[[gnu::noinline, gnu::noclone]] void apply(uint32_t odst, Slots... operands) {
    constexpr uint32_t vectors_in_tile = 32, vectors_in_face = 8;
    const auto face = [=] {
#pragma GCC unroll 1
        for (uint32_t i = 0; i < vectors_in_face; ++i) {
            dst_reg[odst * vectors_in_tile] = function(dst_reg[operands * vectors_in_tile]...);
            dst_reg++;
        }
    };
    llk_math_eltwise_unary_sfpu_params<false>(face, 0);
}

[[gnu::noinline]] inline void init() {
    ckernel::llk_math_eltwise_unary_sfpu_init<SfpuType::unused, false>();
}
} // namespace tlc::lanes
#endif

namespace tlc {

// Follows the engines' start. Metalium leaves it to the unpacker to make DST 32 bits wide, which a
// first call of the vector unit does not wait for. On Wormhole it also keeps the matrix unit at its
// first operands' formats, so this sets the one that holds all the others.
inline void start_math() {
    MATH((_llk_math_hw_configure_(uint32_t(DataFormat::Tf32), uint32_t(DataFormat::Tf32))));
    MATH((cfg_reg_rmw_tensix<ALU_ACC_CTRL_SFPU_Fp32_enabled_RMW>(1)));
}

// copy_tile_init, for a buffer that unpacks straight to DST. Metalium's own also sets a bit of a
// debug register, for instructions that a copy does not use. Later releases leave that bit alone,
// and ttsim refuses it.
inline void direct_copy_init(uint32_t cb) {
#if defined(TRISC_UNPACK) && defined(ARCH_WORMHOLE)
    constexpr uint32_t faces = 4, format = uint32_t(DataFormat::Float32);
    cfg_reg_rmw_tensix<THCON_SEC0_REG2_Haloize_mode_RMW>(0);
    _llk_unpack_A_init_<BroadcastType::NONE, false, EltwiseBinaryReuseDestType::NONE, true>(
        0, 0, FACE_R_DIM, faces, format, format);
#else
    copy_tile_init(cb);
#endif
}

#define TLC_UNARY(name)                                     \
    inline void name##_tile_init() { MATH(lanes::init()); } \
    inline void name##_tile(uint32_t idst) { MATH(lanes::apply<lanes::name>(idst, idst)); }
#define TLC_COMPARISON(name, ...)                                                    \
    inline void name##_binary_tile_init() { MATH(lanes::init()); }                   \
    inline void name##_binary_tile(uint32_t first, uint32_t second, uint32_t odst) { \
        MATH((lanes::apply<lanes::compare<__VA_ARGS__>>(odst, first, second)));      \
    }

TLC_UNARY(exp)
TLC_UNARY(log)
TLC_UNARY(isnan)
TLC_COMPARISON(eq, false, true, false)
TLC_COMPARISON(ne, true, false, true)
TLC_COMPARISON(lt, true, false, false)
TLC_COMPARISON(le, true, true, false)

inline void where_tile_init() { MATH(lanes::init()); }
inline void where_tile(uint32_t condition, uint32_t first, uint32_t second, uint32_t odst) {
    MATH(lanes::apply<lanes::where>(odst, condition, first, second));
}

} // namespace tlc
#endif
