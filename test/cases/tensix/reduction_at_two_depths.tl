# The mean is recomputed both within another reduction and outside it.
# targets: tensix
# sizes: M=3 N=97
# expect: c = x - x.mean(-1, keepdims=True)
# expect: total = (c / np.sqrt((c * c).mean(-1, keepdims=True) + 0.001)).sum(0)
# expect: result = np.minimum(total, 0.5 if total.min() > 1.5 else y)
fn clipped(x: Tensor<f32, [M, N]>, y: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  const centred = x - mean(x, axis=-1, keepdims=true)
  const normal = centred / sqrt(mean(centred ** 2, axis=-1, keepdims=true) + 0.001)
  const total = sum(normal, axis=0)
  return if min(total) > 1.5 { min(total, 0.5) } else { min(total, y) }
}
