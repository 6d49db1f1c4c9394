type T = f32

fn matmul_nt(a: Tensor<T, [M, K]>, b: Tensor<T, [N, K]>) -> Tensor<T, [M, N]> {
  return a @ transpose(b)
}
