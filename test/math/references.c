#include "test/math/references.h"

#include <math.h>
#include <stddef.h>

static double rsqrt_of(double x) { return 1 / sqrt(x); }
static double sign_of(double x) { return x > 0 || x < 0 ? copysign(1, x) : x; }
static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double softplus(double x) { return x > 100 ? x : log1p(exp(x)); }
static double elu(double x) { return x > 0 ? x : expm1(x); }
static double leaky_relu(double x) { return x > 0 ? x : 0.01 * x; }

/* x times a weight that goes to 0 faster than x grows. */
static double gated(double x, double weight) { return x == -INFINITY ? -0.0 : x * weight; }
static double silu(double x) { return gated(x, sigmoid(x)); }
static double gelu(double x) { return gated(x, erfc(-x * M_SQRT1_2) / 2); }
static double gelu_cubic(double x) { return 2 * sqrt(M_2_PI) * (x + 0.044715 * x * x * x); }
static double gelu_tanh(double x) { return gated(x, sigmoid(gelu_cubic(x))); }

static double floored_mod(double x, double y) {
    double remainder = fmod(x, y);
    if (remainder == 0) return copysign(0, y);
    return (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

/* The weight is subnormal, and x multiplies its rounding error. */
static double silu_tail(double x) { return x < -87 && x > -110 ? -x : 0; }
/* The exponential multiplies the rounding error of its argument by that argument. */
static double gelu_tail(double x) { return x < 0 && x > -15 ? 1.5 * x * x : 0; }
static double gelu_tanh_tail(double x) { return x < 0 && x > -11 ? -4 * gelu_cubic(x) : 0; }

const Reference references[] = {
    {"exp", 4, .unary = exp},
    {"exp2", 4, .unary = exp2},
    {"expm1", 4, .unary = expm1},
    {"log", 4, .unary = log},
    {"log2", 4, .unary = log2},
    {"log1p", 4, .unary = log1p},
    {"pow", 4, .binary = pow},
    {"sin", 4, .unary = sin},
    {"cos", 4, .unary = cos},
    {"tan", 4, .unary = tan},
    {"asin", 4, .unary = asin},
    {"acos", 4, .unary = acos},
    {"atan", 4, .unary = atan},
    {"atan2", 4, .binary = atan2},
    {"tanh", 4, .unary = tanh},
    {"asinh", 4, .unary = asinh},
    {"acosh", 4, .unary = acosh},
    {"atanh", 4, .unary = atanh},
    {"erf", 4, .unary = erf},
    {"erfc", 4, .unary = erfc},
    {"sqrt", 0.5, .unary = sqrt},
    {"rsqrt", 4, .unary = rsqrt_of},
    {"floor", 0, .unary = floor},
    {"ceil", 0, .unary = ceil},
    {"round", 0, .unary = nearbyint},
    {"trunc", 0, .unary = trunc},
    {"mod", 0.5, .binary = floored_mod},
    {"sign", 0, .unary = sign_of},
    {"sigmoid", 4, .unary = sigmoid},
    {"silu", 4, .unary = silu, .allowance = silu_tail},
    {"softplus", 4, .unary = softplus},
    {"elu", 4, .unary = elu},
    {"leaky_relu", 4, .unary = leaky_relu},
    {"gelu", 4, .unary = gelu, .allowance = gelu_tail},
    {"gelu_tanh", 4, .unary = gelu_tanh, .allowance = gelu_tanh_tail},
    {0},
};
