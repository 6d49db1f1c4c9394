/* sfpu_ops.h: every function of the vector unit, once. In a formula, a, b and c are elements of the
 * operand tiles, and p, q and r the scalars. Cycles are per tile. */
#ifndef TL_SFPU_OPS_H
#define TL_SFPU_OPS_H

/* clang-format off */
#define TL_SFPU_OPS(X) /* name, its init less "_init", tiles read, cycles, formula */ \
    X(abs,             abs_tile,               1,  146, fabsf(a))                     \
    X(negative,        negative_tile,          1,  146, -a)                           \
    X(square,          square_tile,            1,  146, a * a)                        \
    X(sign,            sign_tile,              1,  300, (a > 0) - (a < 0))            \
    X(floor,           rounding_op_tile,       1,  600, floorf(a))                    \
    X(ceil,            rounding_op_tile,       1,  600, ceilf(a))                     \
    X(trunc,           rounding_op_tile,       1,  600, truncf(a))                    \
    X(round,           rounding_op_tile,       1,  600, round_to_decimals(a, p))      \
    X(recip,           recip_tile,             1, 1000, 1 / a)                        \
    X(sqrt,            sqrt_tile,              1, 1000, sqrtf(a))                     \
    X(rsqrt,           rsqrt_tile,             1, 1000, 1 / sqrtf(a))                 \
    X(exp,             exp_tile,               1, 2530, expf(a))                      \
    X(exp2,            exp2_tile,              1, 2530, exp2f(a))                     \
    X(expm1,           expm1_tile,             1, 2530, expm1f(a))                    \
    X(log,             log_tile,               1, 2500, logf(a))                      \
    X(log_with_base,   log_with_base_tile,     1, 2500, logf(a) * p)                  \
    X(log1p,           log1p_tile,             1, 2500, log1pf(a))                    \
    X(power,           power_tile,             1, 5000, powf(a, p))                   \
    X(power_iterative, power_iterative_tile,   1,  600, powf(a, p))                   \
    X(sin,             sin_tile,               1, 2500, sinf(a))                      \
    X(cos,             cos_tile,               1, 2500, cosf(a))                      \
    X(tan,             tan_tile,               1, 2500, tanf(a))                      \
    X(asin,            asin_tile,              1, 2500, asinf(a))                     \
    X(acos,            acos_tile,              1, 2500, acosf(a))                     \
    X(atan,            atan_tile,              1, 2500, atanf(a))                     \
    X(sinh,            sinh_tile,              1, 2500, sinhf(a))                     \
    X(cosh,            cosh_tile,              1, 2500, coshf(a))                     \
    X(tanh,            tanh_tile,              1, 2500, tanhf(a))                     \
    X(tanh_by_table,   tanh_tile,              1,  220, tanh_by_table(a))             \
    X(asinh,           asinh_tile,             1, 2500, asinhf(a))                    \
    X(acosh,           acosh_tile,             1, 2500, acoshf(a))                    \
    X(atanh,           atanh_tile,             1, 2500, atanhf(a))                    \
    X(erf,             erf_tile,               1, 2500, erff(a))                      \
    X(erfc,            erfc_tile,              1, 2500, erfcf(a))                     \
    X(relu,            relu_tile,              1,  146, a < 0 ? 0 : a)                \
    X(relu_min,        relu_min_tile,          1,  300, larger(a, p))                 \
    X(relu_max,        relu_max_tile,          1,  300, larger(smaller(a, p), 0))     \
    X(leaky_relu,      leaky_relu_tile,        1,  300, a < 0 ? a * p : a)            \
    X(elu,             elu_tile,               1, 2850, a < 0 ? p * expm1f(a) : a)    \
    X(sigmoid,         sigmoid_tile,           1, 2850, 1 / (1 + expf(-a)))           \
    X(silu,            silu_tile,              1, 2850, a / (1 + expf(-a)))           \
    X(softplus,        softplus_tile,          1, 2850, softplus(a, p, q, r))         \
    X(gelu,            gelu_tile,              1, 2850, gelu(a))                      \
    X(gelu_tanh,       gelu_tanh_tile,         1, 2850, gelu_tanh(a))                 \
    X(clamp,           clamp_tile,             1,  300, smaller(larger(a, p), q))     \
    X(isnan,           isnan_tile,             1,  300, isnan(a) != 0)                \
    X(isinf,           isinf_tile,             1,  300, isinf(a) != 0)                \
    X(isposinf,        isposinf_tile,          1,  300, a == INFINITY)                \
    X(isneginf,        isneginf_tile,          1,  300, a == -INFINITY)               \
    X(isfinite,        isfinite_tile,          1,  300, isfinite(a) != 0)             \
    X(logical_not,     logical_not_tile,       1,  300, a == 0)                       \
    X(logical_not_unary, logical_not_unary_tile, 1, 300, a == 0)                      \
    X(eqz,             eqz_tile,               1,  300, a == 0)                       \
    X(nez,             nez_tile,               1,  300, a != 0)                       \
    X(ltz,             ltz_tile,               1,  300, a < 0)                        \
    X(lez,             lez_tile,               1,  300, a <= 0)                       \
    X(gtz,             gtz_tile,               1,  300, a > 0)                        \
    X(gez,             gez_tile,               1,  300, a >= 0)                       \
    X(unary_eq,        unary_eq_tile,          1,  300, a - p == 0)                   \
    X(unary_ne,        unary_ne_tile,          1,  300, a - p != 0)                   \
    X(unary_lt,        unary_lt_tile,          1,  300, is_below(a, p))               \
    X(unary_le,        unary_le_tile,          1,  300, !is_above(a, p))              \
    X(unary_gt,        unary_gt_tile,          1,  300, is_above(a, p))               \
    X(unary_ge,        unary_ge_tile,          1,  300, !is_below(a, p))              \
    X(unary_max,       unary_max_tile,         1,  300, larger(a, p))                 \
    X(unary_min,       unary_min_tile,         1,  300, smaller(a, p))                \
    X(add_unary,       binop_with_scalar_tile, 1,  146, a + p)                        \
    X(sub_unary,       binop_with_scalar_tile, 1,  146, a - p)                        \
    X(rsub_unary,      binop_with_scalar_tile, 1,  146, p - a)                        \
    X(mul_unary,       binop_with_scalar_tile, 1,  146, a * p)                        \
    X(div_unary,       binop_with_scalar_tile, 1,  146, a * p) /* p is 1 / divisor */ \
    X(add_binary,      add_binary_tile,        2,  200, a + b)                        \
    X(sub_binary,      sub_binary_tile,        2,  200, a - b)                        \
    X(rsub_binary,     rsub_binary_tile,       2,  200, b - a)                        \
    X(mul_binary,      mul_binary_tile,        2,  200, a * b)                        \
    X(div_binary,      div_binary_tile,        2, 1000, a / b)                        \
    X(power_binary,    power_binary_tile,      2, 5000, powf(a, b))                   \
    X(atan2_binary,    atan2_binary_tile,      2, 2500, atan2f(a, b))                 \
    X(fmod_binary,     fmod_binary_tile,       2, 2500, fmodf(a, b))                  \
    X(remainder_binary, remainder_binary_tile, 2, 2500, floored_remainder(a, b))      \
    X(eq_binary,       eq_binary_tile,         2,  300, a == b)                       \
    X(ne_binary,       ne_binary_tile,         2,  300, a != b)                       \
    X(lt_binary,       lt_binary_tile,         2,  300, a < b)                        \
    X(le_binary,       le_binary_tile,         2,  300, a <= b)                       \
    X(gt_binary,       gt_binary_tile,         2,  300, a > b)                        \
    X(ge_binary,       ge_binary_tile,         2,  300, a >= b)                       \
    X(binary_max,      binary_max_tile,        2,  200, larger(a, b))                 \
    X(binary_min,      binary_min_tile,        2,  200, smaller(a, b))                \
    X(to_bf16,         typecast_tile,          1,  300, round_to_bf16(a))             \
    X(to_int32,        typecast_tile,          1,  600, to_int32(a))

/* These move bits, or read integers, so that a NaN among their operands may be harmless. */
#define TL_SFPU_MOVES(X)                                                              \
    X(fill,            fill_tile,              0,   64, p)                            \
    X(copy,            copy_dest_values,       1,   96, a)                            \
    X(to_float32,      typecast_tile,          1,   96, a)                            \
    X(from_int32,      typecast_tile,          1,  300, (int32_t)bits_of(a))          \
    X(int32_to_bf16,   typecast_tile,          1,  300, round_to_bf16((float)(int32_t)bits_of(a))) \
    X(mask,            mask_tile,              2,  300, choose(b, a, 0))              \
    X(where,           where_tile,             3,  300, choose(a, b, c))
/* clang-format on */

#define TL_SFPU_ENUMERATOR(name, ...) TL_SFPU_##name,
typedef enum { TL_SFPU_OPS(TL_SFPU_ENUMERATOR) TL_SFPU_MOVES(TL_SFPU_ENUMERATOR) } tl_sfpu_op;

#endif
