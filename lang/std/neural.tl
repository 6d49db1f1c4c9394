# Activations, and the normalisations over the last axis.

fn relu(x) { return max(x, 0) }
fn leaky_relu(x, negative_slope = 0.01) { return where(x > 0, x, _float(x) * negative_slope) }
fn elu(x, alpha = 1.0) { return where(x > 0, x, alpha * expm1(x)) }
fn sigmoid(x) { return 1 / (1 + exp(-_float(x))) }
fn silu(x) { return x / (1 + exp(-_float(x))) }
fn gelu(x) { return 0.5 * x * (1 + erf(x * 0.7071067811865476)) }

# In this form exp cannot overflow.
fn softplus(x) { return max(x, 0) + log1p(exp(-abs(_float(x)))) }

fn gelu_tanh(x) {
  return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)))
}

fn softmax(x) {
  const weight = exp(_float(x) - max(_float(x), axis=-1, keepdims=true))
  return weight / sum(weight, axis=-1, keepdims=true)
}

fn log_softmax(x) {
  const shifted = _float(x) - max(_float(x), axis=-1, keepdims=true)
  return shifted - log(sum(exp(shifted), axis=-1, keepdims=true))
}

fn rmsnorm(x, weight, eps = 1e-5) {
  return x * rsqrt(mean(_float(x) ** 2, axis=-1, keepdims=true) + eps) * weight
}

# The variance is taken about the mean, so a large mean costs it no digits.
fn layernorm(x, weight, bias, eps = 1e-5) {
  const centred = x - mean(x, axis=-1, keepdims=true)
  return rmsnorm(centred, weight, eps) + bias
}
