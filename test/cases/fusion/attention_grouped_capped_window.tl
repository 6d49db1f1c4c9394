# Grouped heads, a soft cap, and a sliding window over keys that start before the queries.
# targets: ref cpu c
# sizes: H=4 G=2 S=70 T=400 D=8 | H=1 G=1 S=5 T=5 D=3
# input: window = 150
# expect: gap = np.arange(S)[:, None] + T - S - np.arange(T)
# expect: score = 5 * np.tanh(q @ transpose(k.repeat(H // G, 0)) / 5)
# expect: result = softmax(np.where((gap >= 0) & (gap < 150), score, -np.inf)) @ v.repeat(H // G, 0)
# explains: stream-maximum skip-range
fn attention(q: Tensor<f32, [H, S, D]>, k: Tensor<f32, [G, T, D]>, v: Tensor<f32, [G, T, D]>,
             window: i32) -> Tensor<f32, [H, S, D]> {
  var score: Tensor<f32, [H, S, T]>
  score[h, s, t] = sum(d) q[h, s, d] * k[h / (H / G), t, d]
  score[h, s, t] = if t > s + T - S || s + T - S - t >= window { -inf } else {
    5 * tanh(score[h, s, t] / 5)
  }
  const weight = softmax(score)
  var y: Tensor<f32, [H, S, D]>
  y[h, s, d] = sum(t) weight[h, s, t] * v[h / (H / G), t, d]
  return y
}
