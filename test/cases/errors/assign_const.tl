# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  const y = x
  y[0] = 1  # error: var
  return y
}
