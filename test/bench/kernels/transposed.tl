type T = f32

fn transposed(x: Tensor<T, [M, N]>) -> Tensor<T, [N, M]> {
  return transpose(x)
}
