# A slice is checked even where it is empty, so these reads must stay in index notation.
# targets: ref cpu c
# sizes: M=0 N=0 K=0 | M=2 N=3 K=1
# input: row = 1
# expect: result0 = np.diff(v); result1 = x[row] * 2 if N else np.zeros(0)
# expect: result2 = x[row, 1:1 + K].sum() if K else 0
fn reads(v: Tensor<f32, [N]>, x: Tensor<f32, [M, N]>, unused: Tensor<f32, [K]>, row: i32) {
  var steps: Tensor<f32, [max(0, N - 1)]>
  var doubled: Tensor<f32, [N]>
  steps[i in 0..N - 1] = v[i + 1] - v[i]
  doubled[j] = x[row, j] * 2
  return (steps, doubled, sum(k in 0..K) x[row, k + 1])
}
