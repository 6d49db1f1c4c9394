type T = f32

fn matvec(a: Tensor<T, [M, K]>, x: Tensor<T, [K]>) -> Tensor<T, [M]> {
  return a @ x
}
