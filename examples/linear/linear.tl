# A linear layer. M, K and N come from the arguments, unless -D fixes them.
fn linear(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, N]>, b: Tensor<f32, [N]>)
    -> Tensor<f32, [M, N]> {
  return relu(x @ w + b)
}
