# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return x[0, 0] + x  # error: 1 axis
}
