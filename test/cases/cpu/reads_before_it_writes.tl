# sizes: N=37 | N=1
# expect: result = x.copy(); x, y = y.T @ x, x.T
# targets: ref cpu c
# dumps
fn swap(x: ref Tensor<f32, [N, N]>, y: ref Tensor<f32, [N, N]>) -> Tensor<f32, [N, N]> {
  const old = x
  x = transpose(y) @ x
  y[i, j] = old[j, i]
  return old
}
