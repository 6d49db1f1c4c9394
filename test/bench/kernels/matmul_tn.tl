type T = f32

fn matmul_tn(a: Tensor<T, [K, M]>, b: Tensor<T, [K, N]>) -> Tensor<T, [M, N]> {
  return transpose(a) @ b
}
