# Subnormal operands and sums count, though the dot product of bf16s would take them for zero. The
# scales bring every result to about 1.
# sizes: M=40 K=131 N=70
# input: rows = np.ones((M, 1))
# input: rows[7], rows[30] = 2.0 ** -128, 2.0 ** -66
# input: x = rng.normal(size=(M, K)) * rows
# input: w, small = rng.normal(size=(K, N)) * 2.0 ** 40, rng.normal(size=(N, K)) * 2.0 ** -64
# input: scale = 1 / rows[:, 0]
# expect: result0 = x @ w * 2.0 ** -40 * scale[:, None]
# expect: result1 = x[8:] @ small.T * 2.0 ** 64 * scale[8:, None]
# targets: cpu c
fn products(x: Tensor<bf16, [M, K]>, w: Tensor<bf16, [K, N]>, small: Tensor<bf16, [N, K]>,
            scale: Tensor<f64, [M]>) -> (Tensor<f32, [M, N]>, Tensor<f32, [M - 8, N]>) {
  const first = x @ w * scale[:, new] * 9.094947017729282e-13
  const second = x[8:M] @ transpose(small) * scale[8:M, new] * 18446744073709551616.0
  return (first, second)
}
