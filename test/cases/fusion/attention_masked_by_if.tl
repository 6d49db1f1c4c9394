# The guard protects no subscript of the product, so it is computed as a whole and then masked.
# targets: ref cpu c
# sizes: H=4 G=2 T=140 D=5 | H=2 G=2 T=0 D=3
# expect: k, v = k.repeat(H // G, 0), v.repeat(H // G, 0)
# expect: result = softmax(np.where(np.tri(T), q @ transpose(k), -np.inf)) @ v if T else q
# explains: stream-maximum skip-range
# after normalize: lacks (branch
fn attention(q: Tensor<f32, [H, T, D]>, k: Tensor<f32, [G, T, D]>, v: Tensor<f32, [G, T, D]>)
    -> Tensor<f32, [H, T, D]> {
  var score: Tensor<f32, [H, T, T]>
  score[h, t, s] = if s <= t { sum(d) q[h, t, d] * k[h / (H / G), s, d] } else { -inf }
  const weight = softmax(score)
  var y: Tensor<f32, [H, T, D]>
  y[h, t, d] = sum(s) weight[h, t, s] * v[h / (H / G), s, d]
  return y
}
