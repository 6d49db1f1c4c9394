fn linear(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, N]>, b: Tensor<f32, [N]>)
    -> Tensor<f32, [M, N]> {
  return relu(x @ w + b)
}

# The weights as PyTorch stores them.
fn linear_transposed(x: Tensor<f32, [M, K]>, w: Tensor<f32, [N, K]>, b: Tensor<f32, [N]>)
    -> Tensor<f32, [M, N]> {
  return relu(x @ transpose(w) + b)
}

fn chain(a: Tensor<f32, [M, N]>, b: Tensor<f32, [M, N]>, c: Tensor<f32, [M, N]>)
    -> Tensor<f32, [M, N]> {
  return silu(a * b + c) * a
}
