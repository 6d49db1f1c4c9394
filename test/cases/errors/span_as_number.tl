# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  for s in 0..N by 2 { y[s] = s }  # error: .start
  return y
}
