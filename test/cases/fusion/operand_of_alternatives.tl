# An operand of a product on each side of an `if` is stored once, and bytes are quantised once.
# sizes: M=5 K=24 N=7
# input: transposes = np.array(True)
# input: codes = rng.integers(-128, 128, (N, K))
# input: x = rng.integers(-20, 20, (M, K)) / 4
# expect: result0 = (x + 1) @ turned.T
# expect: result1 = np.rint(x[0] * 4) @ codes.T.astype(float)
# after fuse: has %shifted (map
# after fuse: has %steps (map
# targets: cpu
fn products(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, N]>, turned: Tensor<f32, [N, K]>,
            codes: Tensor<i8, [N, K]>, transposes: bool) -> (Tensor<f32, [M, N]>, Tensor<i32, [N]>) {
  const shifted = x + 1
  const steps = round(x[0] * 4) as i8
  return (if transposes { shifted @ transpose(turned) } else { shifted @ w }, codes @ steps)
}
