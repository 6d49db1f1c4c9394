# Blocks that a mask tensor hides are skipped, so the NaN in their values is never met. A row with
# no key at all is NaN, as the formula says.
# targets: cpu c
# sizes: S=5 T=600 D=4
# input: allowed = (np.arange(T) >= 384) & (np.arange(S)[:, None] > 0)
# input: bias = np.where(allowed, rng.normal(size=(S, T)), -np.inf)
# input: v = np.where(np.arange(T)[:, None] < 384, np.nan, rng.normal(size=(T, D)))
# expect: result0 = softmax(np.where(allowed, q @ k.T, -np.inf))[:, 384:] @ v[384:]
# expect: result1 = softmax(2 * q @ k.T + bias)[:, 384:] @ v[384:]
# explains: skip-blocks
fn attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [T, D]>, v: Tensor<f32, [T, D]>,
             allowed: Tensor<bool, [S, T]>, bias: Tensor<f32, [S, T]>)
    -> (Tensor<f32, [S, D]>, Tensor<f32, [S, D]>) {
  return (softmax(where(allowed, q @ transpose(k), -inf)) @ v,
          softmax(2 * q @ transpose(k) + bias) @ v)
}
