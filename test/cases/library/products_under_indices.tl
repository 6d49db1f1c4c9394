# sizes: B=3 M=5 K=7 | B=1 M=1 K=0
# targets: ref cpu c
# expect: result0 = (a * a).sum(2)
# expect: result1 = a @ w
# expect: result2 = (a @ w).sum(0)
# expect: result3 = np.einsum("mk,bnk->mbn", a[0], a)
fn products(a: Tensor<f32, [B, M, K]>, w: Tensor<f32, [K, 4]>) {
  var dots: Tensor<f32, [B, M]>
  var rows: Tensor<f32, [B, M, 4]>
  var batches: Tensor<f32, [M, B, M]>
  dots[b, m] = a[b, m] @ a[b, m]
  rows[b, m, n] = (a[b, m] @ w)[n]
  batches[m, b, n] = (a[0, m] @ transpose(a))[b, n]
  return (dots, rows, sum(b) a[b] @ w, batches)
}
