# targets: cpu c
fn widen(x: Tensor<f32, [32]>) -> Tensor<f32, [32]> {
  return x as bfp8  # error: tensix
}
