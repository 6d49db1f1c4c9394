# Few results of many terms: tall columns, a middle axis, and two long rows.
# sizes: B=2 M=1100 N=70 | B=3 M=9001 N=5 | B=1 M=0 N=3
# expect: result0 = x.sum(axis=1); result1 = np.max(x[0], axis=0, initial=-np.inf)
# expect: result2 = v @ narrow; result3 = (long * long).sum(axis=1)
# explains: split
# targets: cpu
fn parts(x: Tensor<f32, [B, M, N]>, v: Tensor<f32, [M]>, narrow: Tensor<bf16, [M, N]>,
         long: Tensor<f32, [2, 40 * M]>) {
  return (sum(x, axis=1), max(x[0], axis=0), v @ narrow, sum(long * long, axis=1))
}
