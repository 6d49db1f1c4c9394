# Under a negative scale a masked score has an infinite weight, and so has the sum.
# targets: ref cpu c
# sizes: S=2 T=300 D=2
# input: scale, v = -0.5, np.ones((T, D))
# expect: result = np.full((S, D), np.inf)
# explains: stream-maximum !skip-range
fn total(q: Tensor<f32, [S, D]>, k: Tensor<f32, [T, D]>, v: Tensor<f32, [T, D]>, scale: f32)
    -> Tensor<f32, [S, D]> {
  const score = where(iota(T) > 200, q @ transpose(k), -inf)
  return exp((score - max(score, axis=1, keepdims=true)) * scale) @ v
}
