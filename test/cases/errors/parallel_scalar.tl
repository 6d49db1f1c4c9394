# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var last = 0.0
  parallel for i in 0..N { last = x[i] }  # error: last
  return x * last
}
