# targets: tensix
# input: row = 1
fn pick(x: Tensor<f32, [4, 4]>, row: i64) -> Tensor<f32, [4]> {
  return x[row]  # error: not supported yet on tensix
}
