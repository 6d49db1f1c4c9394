# sizes: M=13 K=29 N=35
# expect: result = a @ b
# after fuse: lacks (for
# after pack: has %panels
fn product(a: Tensor<f32, [M, K]>, b: Tensor<f32, [K, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  for i in 0..M, j in 0..N {
    var acc: f32 = 0
    for k in 0..K { acc += a[i, k] * b[k, j] }
    y[i, j] = acc
  }
  return y
}
