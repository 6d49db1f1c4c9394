# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  y[i] = x[i + 2]  # error: index 5
  return y
}
