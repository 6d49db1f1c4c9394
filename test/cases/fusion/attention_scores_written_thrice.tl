# The scores are spelled out in each statement, and the log of the sum is a second result.
# targets: ref cpu c
# sizes: S=7 T=300 D=5 | S=3 T=0 D=2
# expect: top = (q @ k.T).max(1, initial=-np.inf)
# expect: weight = np.exp((q @ k.T - top[:, None]) * 0.5)
# expect: result0 = weight / weight.sum(1, keepdims=True) @ v
# expect: result1 = top * 0.5 + np.log(weight.sum(1))
# explains: reuse stream-maximum
fn attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [T, D]>, v: Tensor<f32, [T, D]>)
    -> (Tensor<f32, [S, D]>, Tensor<f32, [S]>) {
  var top: Tensor<f32, [S]>
  var total: Tensor<f32, [S]>
  var y: Tensor<f32, [S, D]>
  top[s] = max(t) (sum(d) q[s, d] * k[t, d])
  total[s] = sum(t) exp(((sum(d) q[s, d] * k[t, d]) - top[s]) * 0.5)
  y[s, e] = sum(t) exp(((sum(d) q[s, d] * k[t, d]) - top[s]) * 0.5) * v[t, e] / total[s]
  return (y, top * 0.5 + log(total))
}
