type T = f32

fn linear(x: Tensor<T, [M, K]>, w: Tensor<T, [K, N]>, bias: Tensor<T, [N]>) -> Tensor<T, [M, N]> {
  return relu(x @ w + bias)
}
