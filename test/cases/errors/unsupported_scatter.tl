# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  y[2 * i] = x[i]  # error: not supported yet
  return y
}
