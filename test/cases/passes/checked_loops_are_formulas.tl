# The sizes differ in name, so each subscript is checked, but at the ends of its range only.
# sizes: M=13 K=21 N=37 L=25 | M=2 K=0 N=3 L=0
# targets: ref cpu c
# input: rows = M - 1
# expect: result = x @ w[:K]; result[-1] = 0
# after fuse: lacks (for
# after pack: has %panels
fn some_rows(x: Tensor<f32, [M, K]>, w: Tensor<f32, [L, N]>, rows: i64) {
  var y: Tensor<f32, [M, N]>
  parallel for i in 0..rows, j in 0..N {
    var total = 0.0
    for k in 0..K { total += x[i, k] * w[k, j] }
    y[i, j] = total
  }
  return y
}
