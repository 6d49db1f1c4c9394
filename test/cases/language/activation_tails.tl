# Each activation over its exact value, far into the negative tail, and then at the infinities.
# input: x = [-80, -30, -9, -6, -3, -1e-20, 1e-20, 3, 100, 1e20, 3e38]; limits = [-np.inf, -1e30, np.inf, np.nan]
# input: x = np.float32(x).astype(float); near = np.maximum(x, -9)
# input: cubic = 2 * math.sqrt(2 / math.pi) * (near + 0.044715 * near**3)
# input: exact = [sigmoid(x), silu(x), np.logaddexp(0, x), near * sigmoid(cubic)]
# input: exact += [[v * math.erfc(-v * math.sqrt(0.5)) / 2 for v in near]]
# expect: result0 = np.ones((5, 11)); result1 = [[0, 0, top, np.nan] for top in (1, *[np.inf] * 4)]
# targets: ref cpu c
fn activations(x, near) {
  var y: Tensor<f32, [5, len(x)]>
  y[0] = sigmoid(x)
  y[1] = silu(x)
  y[2] = softplus(x)
  y[3] = gelu_tanh(near)
  y[4] = gelu(near)
  return y
}

fn tails(x: Tensor<f32, [N]>, exact: Tensor<f64, [5, N]>, limits: Tensor<f32, [4]>)
    -> (Tensor<f32, [5, N]>, Tensor<f32, [5, 4]>) {
  return (activations(x, max(x, -9)) / exact, activations(limits, limits))
}
