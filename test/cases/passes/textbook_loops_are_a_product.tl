# Each element is set, accumulated in place, and finished.
# sizes: M=13 K=21 N=37 | M=2 K=0 N=3
# targets: ref cpu c
# expect: result = relu(b - x @ w)
# after fuse: lacks (for
# after pack: has %panels
fn layer(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, N]>, b: Tensor<f32, [N]>) {
  var y: Tensor<f32, [M, N]>
  for i in 0..M, j in 0..N {
    y[i, j] = b[j]
    for k in 0..K { y[i, j] -= x[i, k] * w[k, j] }
    y[i, j] = relu(y[i, j])
  }
  return y
}
