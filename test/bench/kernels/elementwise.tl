type T = f32

fn elementwise(a: Tensor<T, [M, N]>, b: Tensor<T, [M, N]>, c: Tensor<T, [M, N]>)
    -> Tensor<T, [M, N]> {
  return silu(a * b + c) * a
}
