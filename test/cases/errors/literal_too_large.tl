# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  const n: u8 = 256  # error: 256
  return x * n
}
