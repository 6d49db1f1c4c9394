# The range that the mask leaves is worked out without adding to the largest i64.
# targets: ref cpu
# sizes: S=150 D=4
# input: reach = 2**63 - 1
# expect: e = np.exp(q @ k.T); result = e / e.sum(1, keepdims=True) @ v
# explains: skip-range
fn f(q: Tensor<f32, [S, D]>, k: Tensor<f32, [S, D]>, v: Tensor<f32, [S, D]>, reach: i64) {
  const is_near = abs(iota(S) - iota(S)[:, new]) <= reach
  return softmax(where(is_near, q @ transpose(k), -inf)) @ v
}
