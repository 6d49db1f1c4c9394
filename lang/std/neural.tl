# Activations, and the normalisations over the last axis.

fn relu(x) { return max(x, 0) }
fn leaky_relu(x, negative_slope = 0.01) { return where(x > 0, x, _float(x) * negative_slope) }
fn elu(x, alpha = 1.0) { return where(x > 0, x, alpha * expm1(x)) }

# In this form exp cannot overflow, so the negative tail keeps its digits.
fn sigmoid(x) {
  const small = exp(-abs(_float(x)))
  return where(_float(x) < 0, small, 1) / (1 + small)
}

# The weight is 0 long before -1000, and the bound keeps -inf * 0 from giving NaN.
fn _gated(x, weight) { return max(_float(x), -1000) * weight }

fn silu(x) { return _gated(x, sigmoid(x)) }
fn gelu(x) { return _gated(x, 0.5 * erfc(x * -0.7071067811865476)) }

# In this form exp cannot overflow.
fn softplus(x) { return max(x, 0) + log1p(exp(-abs(_float(x)))) }

fn gelu_tanh(x) {
  # (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel.
  return _gated(x, sigmoid(x * (0.07135481627260025 * x * x + 1.5957691216057308)))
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
