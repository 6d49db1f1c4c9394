# targets: tensix
fn power(x: Tensor<f32, [4, 4]>) -> Tensor<f32, [4, 4]> {
  var y = x
  for i in 0..50 {  # error: not supported yet on tensix
    y = y @ x
  }
  return y
}
