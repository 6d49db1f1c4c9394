# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  for i in 0..N with stage=2 {}  # error: stages
  return x
}
