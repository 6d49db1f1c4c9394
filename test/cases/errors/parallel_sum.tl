# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  parallel for i in 0..N { y[0] += x[i] }  # error: not supported yet
  return y
}
