# Exponentials and their kin. Each lands in a row of its own, where no other can hide its error.
# targets: tensix
# flags tensix: --metalium 0.59
# sizes: N=200
# input: x = rng.uniform(-3, 3, N)
# input: u = rng.uniform(-0.95, 0.95, N)
# input: p = rng.uniform(1, 4, N)
# expect: result = np.array([np.exp(u), np.exp2(u), np.expm1(u), np.log(p), np.log2(p), np.log1p(u),
# expect:   np.tanh(x), erf(x), p ** u, u ** 3, sigmoid(x), silu(x), gelu(x)])
# tolerance: 0.1
fn functions(x: Tensor<f32, [N]>, u: Tensor<f32, [N]>, p: Tensor<f32, [N]>)
    -> Tensor<f32, [13, N]> {
  const row = iota(13)[:, new]
  return where(row == 0, exp(u), 0) + where(row == 1, exp2(u), 0) + where(row == 2, expm1(u), 0) +
    where(row == 3, log(p), 0) + where(row == 4, log2(p), 0) + where(row == 5, log1p(u), 0) +
    where(row == 6, tanh(x), 0) + where(row == 7, erf(x), 0) + where(row == 8, p ** u, 0) +
    where(row == 9, u ** 3, 0) + where(row == 10, sigmoid(x), 0) + where(row == 11, silu(x), 0) +
    where(row == 12, gelu(x), 0)
}
