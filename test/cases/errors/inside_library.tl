# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return rmsnorm(x, ones([N + 1]))  # error: in rmsnorm
}
