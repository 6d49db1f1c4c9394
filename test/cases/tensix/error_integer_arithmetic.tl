# targets: tensix
fn parity(x: Tensor<f32, [4]>) -> Tensor<f32, [4]> {
  return (x as i32) % 2  # error: not supported yet on tensix
}
