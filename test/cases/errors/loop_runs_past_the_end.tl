# The loop becomes one formula, and its check must stay.
# sizes: N=9 M=8
# targets: ref cpu c
fn copy(x: Tensor<f32, [N]>, z: Tensor<f32, [M]>) {
  var y = x
  for i in 0..N {
    y[i] = z[i]  # error: range
  }
  return y
}
