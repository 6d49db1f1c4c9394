# The side that is never taken would read a tensor that is empty.
# targets: ref cpu c
# sizes: L=0 M=5 N=20 D=9
# input: layer, limit = 3, 0
# expect: result = np.ones((M, N))
fn guarded(a: Tensor<f32, [M, D]>, b: Tensor<f32, [L, N, D]>, layer: i64, limit: i64)
    -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  y[m, n] = if m + n < limit { sum(d) a[m, d] * b[layer, n, d] } else { 1 }
  return y
}
