# sizes: N=4
fn invert(v) { return ~v }  # error: integer
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return invert(x)
}
