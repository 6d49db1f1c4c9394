# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return elu(x, alhpa=2)  # error: alpha
}
