# targets: tensix
fn twice(x: Tensor<i32, [4]>) -> Tensor<i32, [4]> {  # error: not supported yet on tensix
  return x + x
}
