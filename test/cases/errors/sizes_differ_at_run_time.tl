# sizes: N=4 M=5
fn f(x: Tensor<f32, [N]>, y: Tensor<f32, [M]>) -> Tensor<f32, [N]> {
  return x + y  # error: 5
}
