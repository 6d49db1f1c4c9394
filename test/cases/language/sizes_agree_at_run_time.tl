# sizes: M=6 N=6 K=6
# dumps
# expect: result = a * b
fn product(a: Tensor<f32, [M]>, b: Tensor<f32, [N]>, c: Tensor<f32, [K]>) -> Tensor<f32, [K]> {
  return a * b
}
