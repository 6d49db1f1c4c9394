# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return where(0 < x < 1, x, 0)  # error: chain
}
