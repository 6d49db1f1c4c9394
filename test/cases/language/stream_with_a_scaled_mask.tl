# The limit is clamped to 2^60 and divided by 16, which a proof must not scale back up.
# sizes: S=9 T=300 D=3
# input: limit = 4000
# expect: score = np.where(abs(np.arange(T) * 16 - 1) <= limit, q @ k.T, -np.inf)
# expect: result = softmax(score) @ v
# explains: stream-maximum
# targets: ref cpu c
fn f(q: Tensor<f32, [S, D]>, k: Tensor<f32, [T, D]>, v: Tensor<f32, [T, D]>, limit: i64) {
  var score: Tensor<f32, [S, T]>
  score[s, t] = if abs(t * 16 - 1) <= limit { sum(d) q[s, d] * k[t, d] } else { -inf }
  return softmax(score) @ v
}
