# A result larger than the last cache, whose rows start at every place in a line.
# sizes: M=2500 N=4099 | M=3 N=200
# expect: result = a[:, None] * b
# targets: cpu c
fn outer(a: Tensor<f32, [M]>, b: Tensor<f32, [N]>) -> Tensor<f32, [M, N]> {
  return a[:, new] * b
}
