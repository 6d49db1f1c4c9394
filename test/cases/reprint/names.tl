# The entry point hides the library's `transpose`, a parameter is called `new`, and names repeat.
# targets: ref cpu c
# sizes: M=3 N=4
# input: new = 2
# expect: result = (by + 1).T * (2 * by).T + sum.T; result[2] = 0
fn shifted(x) { const i = x + 1; return i }
fn doubled(x) { const i = x * 2; return i }

fn transpose(by: Tensor<f32, [M, N]>, sum: Tensor<f32, [M, N]>, new: i64)
    -> Tensor<f32, [N, M]> {
  var y: Tensor<f32, [N, M]>
  y[j, i] = shifted(by)[i, j] * doubled(by)[i, j] + sum[i, j]
  const row = new
  y[row] = 0
  return y
}
