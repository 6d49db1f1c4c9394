# sizes: M=5 N=35 | M=1 N=1
# expect: result = (x + row) * column - 2
fn spread(x: Tensor<f32, [M, N]>, row: Tensor<f32, [N]>, column: Tensor<f32, [M, 1]>)
    -> Tensor<f32, [M, N]> {
  const two: Tensor<f32, [M, N]> = 2
  return (x + row) * column - two
}
