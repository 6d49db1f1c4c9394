# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  if x[0] > 0 { y = -x }  # error: not supported yet
  return y
}
