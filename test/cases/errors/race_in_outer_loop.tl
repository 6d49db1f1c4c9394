# targets: ref
# sizes: M=3 N=40
# input: source = np.array([0, 1, 0])
fn f(x: Tensor<f32, [M, N]>, source: Tensor<i32, [M]>) -> Tensor<f32, [M, N]> {
  var y = x
  parallel for m in 0..M {
    const row = source[m]
    parallel for n in 0..N by 16 {
      y[m, n] = y[row, n] + 1  # error: (m = 2) reads y[0, 0], which (m = 0) writes
    }
  }
  return y
}
