# targets: tensix
fn top(x: Tensor<f32, [4, 40]>) -> Tensor<f32, [4]> {
  return max(x, axis=1)  # error: not supported yet on tensix
}
