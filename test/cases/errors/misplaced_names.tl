fn no_type(x: Tensor<T, [N]>) {}  # error: type T = f32
fn misplaced(x: Tensor<f32, [M, N]>, y: ref Tensor<f32, [M]>) {
  y[i] = x[i, j]  # error: a reduction such as
  y[i] = sum(j) x[i, j] + x[0, j]  # error: longer term in brackets
  y[i] = max(j) -x[i, j]  # error: negated term
  no_size(y)
}
fn no_size(x: Tensor<f32, [N + 1]>) {}  # error: stands alone
fn caller(x: Tensor<f32, [M, N]>, y: ref Tensor<f32, [M]>) { misplaced(x, y) }
