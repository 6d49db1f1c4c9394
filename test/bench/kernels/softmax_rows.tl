type T = f32

fn softmax_rows(x: Tensor<T, [M, N]>) -> Tensor<T, [M, N]> {
  return softmax(x)
}
