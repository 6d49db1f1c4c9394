# Compute gathers from a block that it carries, by two subscripts that each use both indices.
# targets: tensix
# expect: i, j = np.indices((2, 16)); rows = np.minimum(np.minimum(j, 2) + np.minimum(i, j), 1)
# expect: result = 1.75 * x[rows, np.clip((j - i + 4) * 2, 0, 3)]
fn gather(x: Tensor<f32, [2, 4]>) -> Tensor<f32, [2, 16]> {
  var fading = x
  var total: Tensor<f32, [2, 16]>
  for turn in 0..2 {
    total[i, j] += fading[min(min(j, 2) + min(i, j), 1), clamp((j - i + 4) * 2, 0, 3)]
    fading *= 0.75
  }
  return total
}
