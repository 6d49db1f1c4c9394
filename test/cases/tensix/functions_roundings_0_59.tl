# Roundings, roots and signs. Each lands in a row of its own, where no other can hide its error.
# targets: tensix
# flags tensix: --metalium 0.59
# sizes: N=200
# input: x = rng.uniform(-3, 3, N)
# input: y = rng.uniform(-3, 3, N)
# input: p = rng.uniform(1, 4, N)
# expect: result = np.array([np.floor(x), np.ceil(x), np.round(x), np.trunc(x), np.sqrt(p),
# expect:   1 / np.sqrt(p), x % p, 1 / p, np.abs(x), -x, np.sign(x), np.minimum(x, y),
# expect:   np.clip(x, -1, 2)])
# tolerance: 0.1
fn functions(x: Tensor<f32, [N]>, y: Tensor<f32, [N]>, p: Tensor<f32, [N]>)
    -> Tensor<f32, [13, N]> {
  const row = iota(13)[:, new]
  return where(row == 0, floor(x), 0) + where(row == 1, ceil(x), 0) + where(row == 2, round(x), 0) +
    where(row == 3, trunc(x), 0) + where(row == 4, sqrt(p), 0) + where(row == 5, rsqrt(p), 0) +
    where(row == 6, x % p, 0) + where(row == 7, 1 / p, 0) + where(row == 8, abs(x), 0) +
    where(row == 9, -x, 0) + where(row == 10, sign(x), 0) + where(row == 11, min(x, y), 0) +
    where(row == 12, clamp(x, -1, 2), 0)
}
