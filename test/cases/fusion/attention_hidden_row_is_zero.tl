# Weights that are masked again after the exponential sum to 0 in a row with no key, not to NaN.
# sizes: S=5 T=200 D=3
# targets: ref cpu c
# expect: seen = np.arange(T) < np.arange(S)[:, None]
# expect: score = np.where(seen, q @ k.T, -1e30)
# expect: weight = np.where(seen, np.exp(score - score.max(axis=1, keepdims=True)), 0)
# expect: result = weight @ v / np.maximum(weight.sum(axis=1, keepdims=True), 1e-9)
# explains: stream-maximum skip-range
fn attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [T, D]>, v: Tensor<f32, [T, D]>)
    -> Tensor<f32, [S, D]> {
  const seen = iota(T) < iota(S)[:, new]
  const score = where(seen, q @ transpose(k), -inf)
  const weight = where(seen, exp(score - max(score, axis=1, keepdims=true)), 0)
  return weight @ v / max(sum(weight, axis=1, keepdims=true), 1e-9)
}
