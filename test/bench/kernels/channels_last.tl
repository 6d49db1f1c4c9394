type T = f32

fn channels_last(x: Tensor<T, [B, C, H, W]>) -> Tensor<T, [B, H, W, C]> {
  return permute(x, [0, 2, 3, 1])
}
