type T = f32

fn add_rmsnorm(x: Tensor<T, [M, N]>, y: Tensor<T, [M, N]>, gain: Tensor<T, [N]>)
    -> Tensor<T, [M, N]> {
  return rmsnorm(x + y, gain)
}
