# A scale that is not finite gives what the formula does, whichever sum it was written in.
# sizes: M=7 B=2
# input: w, x = rng.integers(1, 100, (M, B, 32)), rng.uniform(1, 2, (B, 32))
# input: s = rng.uniform(1, 2, (M, B))
# input: s[[0, 1, 2, 6], 0], s[5, 1] = np.inf, -np.inf
# input: w[0, 0, [3, 19]], w[1, 0, 5], w[6, 0, 7] = -1, 0, -1
# expect: np.seterr(invalid="ignore")
# expect: result0 = (s * (w * x).sum(2)).sum(1)
# expect: result1 = result2 = (w * s[:, :, None] * x).sum((1, 2))
# targets: cpu c
fn scaled(w: Tensor<i8, [M, B, 32]>, s: Tensor<f32, [M, B]>, x: Tensor<f32, [B, 32]>) {
  var blocks: Tensor<f32, [M]>
  var terms: Tensor<f32, [M]>
  var runs: Tensor<f32, [M]>
  blocks[m] = sum(b) s[m, b] * (sum(j) w[m, b, j] * x[b, j])
  terms[m] = sum(b, j) w[m, b, j] * s[m, b] * x[b, j]
  runs[m] = sum(k in 0..B * 32) w[m, k / 32, k % 32] * s[m, k / 32] * x[k / 32, k % 32]
  return (blocks, terms, runs)
}
