# sizes: N=5
# dumps
# input: given = 3
# expect: result = x * 0.25 + 3
fn scale(x: Tensor<f32, [N]>, factor: f32 = 1 / 4, given: f32 = 9) -> Tensor<f32, [N]> {
  return x * factor + given
}
