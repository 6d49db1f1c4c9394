# Siblings, operands that a loop does not change, several blocks of depth, and a very wide tile.
# sizes: M=13 K=530 N=37 | M=1 K=3 N=1 | M=7 K=0 N=600
# input: gate, up = rng.normal(size=(2, K, N)) / max(K, 1)**0.5
# expect: result0 = (x @ gate) * (x @ up)
# expect: result1 = (2 * x) @ gate + np.arange(N) // 20 * 20
# expect: result2 = x @ up + np.arange(M)[:, None] // 8 * 8
# explains: fuse-siblings pack
# after pack: has %strips
# targets: ref cpu c
# dumps
fn tiles(x: Tensor<f32, [M, K]>, gate: Tensor<f32, [K, N]>, up: Tensor<f32, [K, N]>) {
  var both: Tensor<f32, [M, N]>
  var same_left: Tensor<f32, [M, N]>
  var same_right: Tensor<f32, [M, N]>
  parallel for m in 0..M by 8 {
    both[m] = (x[m] @ gate) * (x[m] @ up)
    for n in 0..N by 20 { same_left[m, n] = (2 * x[m]) @ gate[:, n] + n.start }
  }
  parallel for n in 0..N by 20 {
    for m in 0..M by 8 { same_right[m, n] = x[m] @ up[:, n] + m.start }
  }
  return (both, same_left, same_right)
}
