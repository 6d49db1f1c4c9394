# targets: tensix
fn outer(x: Tensor<f32, [100000]>) -> Tensor<f32, [100000, 100000]> {
  return x[:, new] * x  # error: DRAM
}
