# Variables that a loop carries side by side each become a formula.
# sizes: M=70 K=50 N=45
# targets: ref cpu c
# expect: result = silu(x @ v) * (x @ w)
# after fuse: lacks (for
fn gated(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, N]>, v: Tensor<f32, [K, N]>) {
  var y: Tensor<f32, [M, N]>
  parallel for m in 0..M by 64, n in 0..N by 32 {
    var up: Tensor<f32, [m, n]>
    var gate: Tensor<f32, [m, n]>
    for k in 0..K by 16 {
      up += x[m, k] @ w[k, n]
      gate += x[m, k] @ v[k, n]
    }
    y[m, n] = silu(gate) * up
  }
  return y
}
