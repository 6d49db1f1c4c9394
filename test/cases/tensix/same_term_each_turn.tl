# The loop is a sum of equal terms. As a matmul it would keep 11 bits of each.
# targets: tensix
# input: x = 1 + rng.random((16, 16))
# expect: result = np.ones((16, 16), bool)
fn thrice(x: Tensor<f32, [16, 16]>) -> Tensor<bool, [16, 16]> {
  var y: Tensor<f32, [16, 16]>
  for turn in 0..3 { y += where(x > 0, x, iota(16)) * 0.5 }
  return abs(y - 1.5 * x) < 1e-5
}
