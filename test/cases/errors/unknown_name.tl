# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  const total = x + 1
  return totl  # error: total
}
