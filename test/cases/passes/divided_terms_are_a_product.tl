# sizes: M=13 K=21 N=37
# expect: result = -(q @ transpose(keys)) / math.sqrt(21)
# after pack: has %panels
fn scores(q: Tensor<f32, [M, K]>, keys: Tensor<f32, [N, K]>) -> Tensor<f32, [M, N]> {
  var s: Tensor<f32, [M, N]>
  s[i, j] = sum(k) (-(q[i, k] * keys[j, k] / sqrt(21.0)))
  return s
}
