type T = f32

fn softmax_columns(x: Tensor<T, [M, N]>) -> Tensor<T, [M, N]> {
  const e = exp(x - max(x, axis=0))
  return e / sum(e, axis=0)
}
