# A hint covers the sums of its own function, and no equal sum before or after the call. At lofi
# the right operand keeps 5 bits, so 33/32 counts as 1.
# targets: tensix
# input: a = np.ones((32, 64)); b = np.full((64, 32), 33 / 32)
# expect: result = np.full((32, 32), 66 + 66 - 2 * 64)
fn rough(a, b) with fidelity=lofi { return a @ b }

fn loss(a: Tensor<bf16, [32, 64]>, b: Tensor<bf16, [64, 32]>) -> Tensor<f32, [32, 32]> {
  const before = a @ b
  return before + a @ b - 2 * rough(a, b)
}
