# A NaN in each place of a row reaches its maximum and minimum; infinities do not make one.
# sizes: N=83
# input: x = rng.normal(size=(N + 2, N)); x[np.arange(N), np.arange(N)] = np.nan
# input: x[N, 0:40] = np.inf; x[N, 8:16] = -np.inf
# expect: result0 = x.max(1)
# expect: result1 = x.min(1)
# expect: result2 = y / np.sqrt((y * y).sum(1, keepdims=True)) + y.sum(1, keepdims=True)
# expect: result3 = np.floor(np.arange(N) * 41.0 / 41)[None] + 0 * y
# explains: fuse-reductions vectorize
# targets: ref cpu c
fn rows(x: Tensor<f32, [N + 2, N]>, y: Tensor<f32, [5, N]>) {
  var high: Tensor<f32, [N + 2]>
  var low: Tensor<f32, [N + 2]>
  parallel for r in 0..N + 2 by 16 {
    const top = max(x[r], axis=1)
    const bottom = min(x[r], axis=1)
    high[r] = top
    low[r] = bottom
  }
  var scaled: Tensor<f32, [5, N]>
  var steps: Tensor<f32, [5, N]>
  parallel for r in 0..5 by 2 {
    const squares = sum(y[r] * y[r], axis=1, keepdims=true)
    const total = sum(y[r], axis=1, keepdims=true)
    scaled[r] = y[r] / sqrt(squares) + total
  }
  steps[i, j] = floor(j * 41.0 / (41 + 0 * y[i, 0]))
  return (high, low, scaled, steps)
}
