# Iterations that are independent for less obvious reasons.
# targets: ref cpu c
# sizes: M=5 N=4
# input: step = 2
# expect: result0 = x.ravel()[::-1]
# expect: result1 = np.tril(x[:, :1] * np.ones(M))
# expect: result2 = np.cumsum(x, 1) * 2
fn windows(x: Tensor<f32, [M, N]>, step: i64) {
  var flat: Tensor<f32, [M * N]>
  parallel for m in 0..M, n in 0..N { flat[M * N - 1 - (m * N + n)] = x[m, n] }
  var lower: Tensor<f32, [M, M]>
  parallel for i in 0..M, j in 0..i + 1 { lower[i, j] = x[i, 0] }
  var sums = x
  parallel for m in 0..M by step {
    for n in 1..dim(sums, 1) { sums[m, n] += sums[m, n - 1] }
    sums[m] *= 2
  }
  return (flat, lower, sums)
}
