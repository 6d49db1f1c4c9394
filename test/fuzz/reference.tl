# The oracle's own definitions of library functions: the textbook's, apart from those in lang/std.

fn zeros(shape) { return full(shape, 0.0) }
fn ones(shape) { return full(shape, 1.0) }
fn zeros_f16(shape) { return zeros(shape) as f16 }
fn ones_f16(shape) { return ones(shape) as f16 }
fn len(x) { return dim(x, 0) }

fn sign(x) { return where(x > 0, 1, where(x < 0, -1, x)) }
fn rsqrt(x) { return 1 / sqrt(x) }
fn isinf(x) { return abs(x) == inf }
fn clamp(x, lo, hi) { return min(hi, max(lo, x)) }

fn relu(x) { return max(0, x) }
fn leaky_relu(x, negative_slope = 0.01) { return where(x < 0, negative_slope * x, x) }
fn elu(x, alpha = 1.0) { return where(x <= 0, expm1(x) * alpha, x) }
fn sigmoid(x) { return 1 / (exp(-1.0 * x) + 1) }
fn silu(x) { return sigmoid(x) * x }
fn softplus(x) { return log1p(exp(-abs(1.0 * x))) + relu(x) }
fn gelu(x) { return x * (erf(x / 1.4142135623730951) + 1) / 2 }
fn gelu_tanh(x) { return x * (tanh((x + x ** 3 * 0.044715) * 0.7978845608028654) + 1) / 2 }

fn softmax(x) {
  const weight = exp(1.0 * x - max(x, axis=-1, keepdims=true))
  return weight / sum(weight, axis=-1, keepdims=true)
}

fn log_softmax(x) {
  const below = 1.0 * x - max(x, axis=-1, keepdims=true)
  return below - log(sum(exp(below), axis=-1, keepdims=true))
}

fn rmsnorm(x, weight, eps = 1e-5) {
  return x / sqrt(mean(x ** 2, axis=-1, keepdims=true) + eps) * weight
}

fn layernorm(x, weight, bias, eps = 1e-5) {
  return rmsnorm(x - mean(x, axis=-1, keepdims=true), weight, eps) + bias
}
