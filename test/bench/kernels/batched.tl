type T = f32

fn batched(a: Tensor<T, [B, M, K]>, b: Tensor<T, [B, K, N]>) -> Tensor<T, [B, M, N]> {
  return a @ b
}
