# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  const n: Tensor<i32, [N]> = x  # error: as i32
  return n
}
