# sizes: N=4 M=5
fn f(x: Tensor<f32, [N]>, z: Tensor<f32, [M]>) -> Tensor<f32, [N]> {
  var y = x
  y[i] = z[i]  # error: two ranges
  return y
}
