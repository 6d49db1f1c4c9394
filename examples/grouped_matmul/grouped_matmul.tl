# G products of different heights in one call. The rows of x are sorted by group: the first
# count[0] of them meet w[0], the next count[1] meet w[1], and so on. Any rows left over give zeros.
fn grouped_matmul(x: Tensor<f32, [M, K]>, w: Tensor<f32, [G, K, N]>, count: Tensor<i32, [G]>)
    -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  var first = 0
  for g in 0..G {
    const end = first + count[g]
    y[first:end] = x[first:end] @ w[g]  # the slices are checked, so a wrong count is an error
    first = end
  }
  return y
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: G=4 M=23 K=11 N=19
# input: count = np.array([7, 0, 1, 13])
# expect: rows = np.einsum("mk,mkn->mn", x[:21], np.repeat(w, [7, 0, 1, 13], axis=0))
# expect: result = np.pad(rows, [(0, 2), (0, 0)])
