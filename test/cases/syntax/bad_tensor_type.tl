# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y: Tensor<f32, N>  # error: Tensor<f32, [M, N]>
  return x
}
