# Circular functions and inverses. Each lands in a row of its own, where no other can hide its error.
# targets: tensix
# flags tensix: --metalium 0.59
# sizes: N=200
# input: x = rng.uniform(-3, 3, N)
# input: y = rng.uniform(-3, 3, N)
# input: u = rng.uniform(-0.95, 0.95, N)
# input: p = rng.uniform(1, 4, N)
# expect: result = np.array([np.sin(x), np.cos(x), np.tan(u), np.arcsin(u), np.arccos(u),
# expect:   np.arctan(x), np.arctan2(x, y), np.arcsinh(x), np.arccosh(p), np.arctanh(u)])
# tolerance: 0.1
fn functions(x: Tensor<f32, [N]>, y: Tensor<f32, [N]>, u: Tensor<f32, [N]>, p: Tensor<f32, [N]>)
    -> Tensor<f32, [10, N]> {
  const row = iota(10)[:, new]
  return where(row == 0, sin(x), 0) + where(row == 1, cos(x), 0) + where(row == 2, tan(u), 0) +
    where(row == 3, asin(u), 0) + where(row == 4, acos(u), 0) + where(row == 5, atan(x), 0) +
    where(row == 6, atan2(x, y), 0) + where(row == 7, asinh(x), 0) + where(row == 8, acosh(p), 0) +
    where(row == 9, atanh(u), 0)
}
