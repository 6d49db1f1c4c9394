# Several rows to a vector, with operands for each row, for each column, and transposed.
# sizes: M=37 N=3 | M=16 N=7 | M=50 N=10
# expect: result0 = x * scale[:, None] + bias; result1 = planes.T + np.arange(N)
# targets: cpu
fn short(x: Tensor<f32, [M, N]>, scale: Tensor<f32, [M]>, bias: Tensor<f32, [N]>,
         planes: Tensor<f32, [N, M]>) {
  return (x * scale[:, new] + bias, transpose(planes) + iota(N) as f32)
}
