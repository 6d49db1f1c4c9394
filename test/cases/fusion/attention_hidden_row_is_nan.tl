# Without the division, a row that is all -inf still gives NaN, and an empty one 0.
# targets: ref cpu c
# sizes: S=3 T=200 D=4 | S=2 T=0 D=3
# expect: score = np.where(np.arange(T) < 70 * np.arange(S)[:, None], q @ k.T, -np.inf)
# expect: result = np.exp(score - score.max(1, keepdims=True, initial=-np.inf)) @ v
# explains: stream-maximum skip-range
fn attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [T, D]>, v: Tensor<f32, [T, D]>)
    -> Tensor<f32, [S, D]> {
  const score = where(iota(T) < 70 * iota(S)[:, new], q @ transpose(k), -inf)
  return exp(score - max(score, axis=1, keepdims=true)) @ v
}
