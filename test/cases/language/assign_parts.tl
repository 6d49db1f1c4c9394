# targets: ref cpu c
# sizes: M=4 N=6
# dumps
# expect: y = y.copy(); y[0] = row; y[1:3, 2:] *= 2; y[:, 0] = 7; y[3, 1] -= 1
# expect: y[2, 1:] = y[2, :-1].copy(); y[1:, 4:] /= row[4:]
fn parts(y: ref Tensor<f32, [M, N]>, row: Tensor<f32, [N]>) {
  y[0] = row
  y[1:3, 2:] *= 2
  y[:, 0] = 7
  y[3][1] -= 1
  y[2, 1:] = y[2, :N - 1]
  y[1:, 4:] /= row[4:]
}
