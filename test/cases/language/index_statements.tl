# targets: ref cpu c
# sizes: M=4 N=6 | M=1 N=1 | M=2 N=0
# dumps
# expect: result0 = x.T + np.arange(M)
# expect: result1 = np.concatenate([np.zeros((M, min(N, 1))), np.diff(x)], 1) if N else x
# expect: result2 = np.stack([np.append(0, x[0]), np.append(x[0], 0)])
# expect: result3 = x - x[:, :1] if N else x
# expect: result4 = x * x.sum(1, keepdims=True)
fn statements(x: Tensor<f32, [M, N]>) {
  var turned: Tensor<f32, [N, M]>
  turned[n, m] = x[m, n] + m
  var steps: Tensor<f32, [M, N]>
  steps[m, n in 1..N] = x[m, n] - x[m, n - 1]
  var shifted: Tensor<f32, [2, N + 1]>
  shifted[0, n + 1] = x[0, n]
  shifted[1, n in 0..N] += x[0, n]
  # With no columns, x[m, 0] is never read.
  var relative = x
  relative[m, n] -= x[m, 0]
  var rows: Tensor<f32, [M, N]>
  rows[m] = x[m] * sum(x[m, :])
  return (turned, steps, shifted, relative, rows)
}
