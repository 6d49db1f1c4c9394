type T = f32

fn convolution(image: Tensor<T, [B, C, H, W]>, filter: Tensor<T, [F, C, 3, 3]>)
    -> Tensor<T, [B, F, H, W]> {
  const padded = pad(image, 1, 1, axis=[2, 3])
  var out: Tensor<T, [B, F, H, W]>
  out[b, f, y, x] = sum(c, r, s) filter[f, c, r, s] * padded[b, c, y + r, x + s]
  return out
}
