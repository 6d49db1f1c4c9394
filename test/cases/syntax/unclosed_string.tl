# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  assert(N > 0, "empty)  # error: not closed
  return x
}
