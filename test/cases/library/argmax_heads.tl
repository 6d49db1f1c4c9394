# sizes: M=5 N=37 K=9 | M=1 N=3 K=1
# targets: ref cpu c
# expect: result0 = (x @ w).argmax(1)
# expect: result1 = (x @ w)[:, 2:].argmin(1) + 2
# expect: result2 = np.array([w[0, :t + 1].argmax() for t in range(N)])
fn heads(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, N]>) {
  var best: Tensor<i64, [M]>
  var worst: Tensor<i64, [M]>
  var so_far: Tensor<i64, [N]>
  best[m] = argmax(n) sum(k) x[m, k] * w[k, n]
  worst[m] = argmin(n in 2..N) sum(k) x[m, k] as f64 * w[k, n]
  so_far[t] = argmax(s in 0..t + 1) w[0, s]
  return (best, worst, so_far)
}
