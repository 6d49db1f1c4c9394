# A guarded product whose depth follows its batch index.
# sizes: B=3 M=7 N=9
# expect: result = np.stack([np.tril(x[b])[:, :b + 1] @ w[b, :b + 1] for b in range(B)]).swapaxes(1, 2)
# targets: cpu
fn ragged(x: Tensor<f32, [B, M, B]>, w: Tensor<f32, [B, B, N]>) -> Tensor<f32, [B, N, M]> {
  var y: Tensor<f32, [B, N, M]>
  y[b, j, i] = sum(k in 0..b + 1) if k <= i { w[b, k, j] * x[b, i, k] } else { 0 }
  return y
}
