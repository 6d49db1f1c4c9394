# sizes: B=3 N=6
# targets: ref cpu c
# input: n = np.array([0, 4, 6])
# expect: result0 = x.cumsum(1) + np.sort(x)
# expect: result1 = np.array([x[b, :k].argmax() if k else -1 for b, k in enumerate(n.astype(int))])
# expect: result2, result3 = result1, -np.sort(-x)[:, :2]
fn rows(x: Tensor<f32, [B, N]>, n: Tensor<i32, [B]>) {
  var y: Tensor<f32, [B, N]>
  var by_head: Tensor<i64, [B]>
  var by_call: Tensor<i64, [B]>
  var best: Tensor<f32, [B, 2]>
  y[b, t] = cumsum(x[b])[t] + sort(x[b])[t]
  by_head[b] = if n[b] > 0 { argmax(i in 0..n[b]) x[b, i] } else { -1 }
  by_call[b] = if n[b] > 0 { argmax(x[b, 0:n[b]]) } else { -1 }
  parallel for b in 0..B by 2 {
    const (values, _) = top_k(x[b], 2)
    best[b] = values
  }
  return (y, by_head, by_call, best)
}
