# The inner loop changes a copy, and reads the original.
# targets: tensix
# input: limit = 0.0
# expect: x = np.tril(0.5 ** np.subtract.outer(np.arange(23), np.arange(23))) @ x
fn smooth(limit: f32, x: ref Tensor<f32, [23]>) {
  for turn in 0..3 {
    var y = x
    for t in 1..23 { y[t] = y[t - 1] * 0.5 + x[t] }
    x = y
    if limit < 1 { break }
  }
}
