# The user's tiles stay, the K loop becomes one sum, and the zeros are never written.
# sizes: M=70 K=100 N=45 | M=1 K=0 N=3
# expect: result = a @ b
# after fuse: lacks (for
# after fuse: has (empty
# after tile: has 0 %N 32)
# dumps
fn product(a: Tensor<f32, [M, K]>, b: Tensor<f32, [K, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  parallel for m in 0..M by 64, n in 0..N by 32 {
    var acc: Tensor<f32, [m, n]>
    for k in 0..K by 24 { acc += a[m, k] @ b[k, n] }
    y[m, n] = acc
  }
  return y
}
