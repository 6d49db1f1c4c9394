# A local tensor's outermost axis becomes the rows of a tile, which it reaches one at a time.
# targets: tensix
# expect: t = np.exp(x); result = t.transpose(0, 2, 3, 1) + t.transpose(0, 3, 1, 2)
fn turn(x: Tensor<f32, [2, 4, 4, 4]>) -> Tensor<f32, [2, 4, 4, 4]> {
  var y: Tensor<f32, [2, 4, 4, 4]>
  parallel for b in 0..2 by 1 {
    const t = exp(x[b])
    y[b] = permute(t, [0, 2, 3, 1]) + permute(t, [0, 3, 1, 2])
  }
  return y
}
