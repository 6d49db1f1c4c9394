# Each iteration changes a copy of its own.
# targets: ref tensix
# sizes: M=5 N=40
# expect: result = np.tile(b, (M, 1)); result[:, 1:3] = a[:, 1:3]; result += result[:, 2:3]
fn rows(a: Tensor<f32, [M, N]>, b: Tensor<f32, [N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  parallel for m in 0..M {
    var row = b
    row[1:3] = a[m, 1:3]
    y[m] = row + row[2]
  }
  return y
}
