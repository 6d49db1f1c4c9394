# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  for i in 0..N { return x }  # error: not supported yet
  return -x
}
