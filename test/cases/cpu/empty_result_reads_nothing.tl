# With no columns the subscripts go unchecked, so no operand may be packed.
# sizes: M=4 K=3 N=0
# targets: ref cpu c
# input: rows = [2**40] * M
# expect: result = np.zeros((2, M, N))
# dumps
fn gather(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, N]>, rows: Tensor<i64, [M]>) {
  var y: Tensor<f32, [2, M, N]>
  parallel for b in 0..2 by 2 { y[b, i, j] = sum(k) x[rows[i], k] * w[k, j] }
  return y
}
