# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  assert(N % 8 == 0, "needs {} whole 100%s \"rows\"")  # error: whole 100%s "rows"
  return x
}
