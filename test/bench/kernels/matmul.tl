type T = f32

fn matmul(a: Tensor<T, [M, K]>, b: Tensor<T, [K, N]>) -> Tensor<T, [M, N]> {
  return a @ b
}
