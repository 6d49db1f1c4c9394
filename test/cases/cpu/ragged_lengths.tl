# Temporaries and packed operands whose sizes are read from a tensor.
# sizes: B=3 M=20 K=33 N=17
# targets: ref cpu c
# input: lengths = [20, 1, 7]
# expect: ls = [int(n) for n in lengths]
# expect: result0 = (a @ w) * (np.arange(M) < np.array(ls)[:, None])[:, :, None]
# expect: result1 = np.array([softmax(a[b, :n, 0]) @ a[b, :n, 1] for b, n in enumerate(ls)])
# expect: result2 = np.array([np.exp(a[b, 0, :n]) @ w[:n] for b, n in enumerate(ls)])
# dumps
fn ragged(a: Tensor<f32, [B, M, K]>, w: Tensor<f32, [K, N]>, lengths: Tensor<i64, [B]>) {
  var rows: Tensor<f32, [B, M, N]>
  for b in 0..B { rows[b, :lengths[b]] = a[b, :lengths[b]] @ w }
  var means: Tensor<f32, [B]>
  parallel for b in 0..B { means[b] = sum(softmax(a[b, :lengths[b], 0]) * a[b, :lengths[b], 1]) }
  var heads: Tensor<f32, [B, N]>
  heads[b, j] = sum(k in 0..lengths[b]) exp(a[b, 0, k]) * w[k, j]
  return (rows, means, heads)
}
