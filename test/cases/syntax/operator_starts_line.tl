# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  const y = x
    * 2  # error: continue
  return y
}
