# A second mask hides every weight of a row whose scores are all -inf, so no NaN is left in it.
# sizes: S=5 T=200 D=3
# targets: ref cpu c
# input: kept = np.arange(T) < np.arange(S)[:, None] * 2
# expect: score = np.where(np.arange(T) < np.arange(S)[:, None], q @ k.T, -1e30)
# expect: result = np.where(kept, np.exp(score - score.max(axis=1, keepdims=True)), 0) @ v
fn attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [T, D]>, v: Tensor<f32, [T, D]>,
             kept: Tensor<bool, [S, T]>) -> Tensor<f32, [S, D]> {
  const score = where(iota(T) < iota(S)[:, new], q @ transpose(k), -inf)
  return where(kept, exp(score - max(score, axis=1, keepdims=true)), 0) @ v
}
