# Tiles that cover a tensor need nothing in it first; and a ref is still written where it is.
# targets: ref cpu c
# sizes: M=70 N=33 | M=0 N=2
# expect: result, z = softmax(x), np.cumsum(x, 1)
# after fuse: lacks 0.0))
# stats cpu: scratch_bytes < M * N * 4
fn fill(x: Tensor<f32, [M, N]>, z: ref Tensor<f32, [M, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  parallel for m in 0..M by 4 {
    y[m] = softmax(x[m])
    var sums = x[m]
    for j in 1..N { sums[:, j] += sums[:, j - 1] }
    z[m] = sums
  }
  return y
}
