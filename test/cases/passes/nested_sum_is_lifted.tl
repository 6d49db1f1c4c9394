# sizes: M=9 J=11 K=20 N=17
# expect: result = a @ b @ c
# after normalize: has %totals (map
fn chain(a: Tensor<f32, [M, J]>, b: Tensor<f32, [J, K]>, c: Tensor<f32, [K, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  y[m, n] = sum(k) (sum(j) a[m, j] * b[j, k]) * c[k, n]
  return y
}
