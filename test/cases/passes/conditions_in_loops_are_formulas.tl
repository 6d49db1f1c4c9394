# targets: ref cpu c
# sizes: N=37 | N=1 | N=0
# expect: result0, result1 = x[x > 0].sum(), np.concatenate([x[:1] * 0, x[:-1]])
# expect: y = np.where(np.tri(N, k=-1) > 0, y + x, y)
# after fuse: lacks (for
fn conditions(x: Tensor<f32, [N]>, y: ref Tensor<f32, [N, N]>) -> (f32, Tensor<f32, [N]>) {
  var total: f32 = 0
  for i in 0..N {
    if x[i] > 0 { total += x[i] }
  }
  var shifted: Tensor<f32, [N]>
  for i in 0..N {
    if i >= 1 { shifted[i] = x[i - 1] }
  }
  for i in 0..N, j in 0..i { y[i, j] += x[j] }
  return (total, shifted)
}
