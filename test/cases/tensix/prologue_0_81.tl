# Padding is not zero after exp or a division, and a long K takes the panels in parts.
# targets: ref tensix
# flags tensix: --metalium 0.81
# sizes: M=40 K=45 N=33 | M=3 K=1100 N=70 | M=65 K=1 N=1
# expect: result = relu(np.exp(a.T / 4) @ (1 / (2 + b * b)) - K / 3)
# stats tensix: launches == 1 and scratch_bytes == 0
fn layer(a: Tensor<bf16, [K, M]>, b: Tensor<f32, [K, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  y[m, n] = relu((sum(k) exp(a[k, m] / 4) * (1 / (2 + b[k, n] * b[k, n]))) - K / 3.0)
  return y
}
