# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  y[i] = if i > 0 { x[i - 1] } else { 0 }  # error: not supported yet
  return y
}
