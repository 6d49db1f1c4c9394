# Every float function. Each lands in a row of its own, where no other can hide its error.
# targets: tensix
# flags tensix: --metalium 0.81
# sizes: N=200
# input: x = rng.uniform(-3, 3, N); y = rng.uniform(-3, 3, N)
# input: u = rng.uniform(-0.95, 0.95, N); p = rng.uniform(1, 4, N)
# expect: result = np.array([np.floor(x), np.ceil(x), np.round(x), np.trunc(x), np.sqrt(p), 1 / np.sqrt(p),
# expect:   np.exp(u), np.exp2(u), np.expm1(u), np.log(p), np.log2(p), np.log1p(u), np.sin(x), np.cos(x),
# expect:   np.tan(u), np.arcsin(u), np.arccos(u), np.arctan(x), np.arctan2(x, y), np.tanh(x),
# expect:   np.arcsinh(x), np.arccosh(p), np.arctanh(u), erf(x), p ** u, u ** 3, x % p, 1 / p, sigmoid(x),
# expect:   silu(x), gelu(x), np.abs(x), -x, np.sign(x), np.minimum(x, y), np.clip(x, -1, 2)])
# tolerance: 0.1
fn functions(x: Tensor<f32, [N]>, y: Tensor<f32, [N]>, u: Tensor<f32, [N]>, p: Tensor<f32, [N]>)
    -> Tensor<f32, [36, N]> {
  const row = iota(36)[:, new]
  return where(row == 0, floor(x), 0) + where(row == 1, ceil(x), 0) + where(row == 2, round(x), 0) +
    where(row == 3, trunc(x), 0) + where(row == 4, sqrt(p), 0) + where(row == 5, rsqrt(p), 0) +
    where(row == 6, exp(u), 0) + where(row == 7, exp2(u), 0) + where(row == 8, expm1(u), 0) +
    where(row == 9, log(p), 0) + where(row == 10, log2(p), 0) + where(row == 11, log1p(u), 0) +
    where(row == 12, sin(x), 0) + where(row == 13, cos(x), 0) + where(row == 14, tan(u), 0) +
    where(row == 15, asin(u), 0) + where(row == 16, acos(u), 0) + where(row == 17, atan(x), 0) +
    where(row == 18, atan2(x, y), 0) + where(row == 19, tanh(x), 0) + where(row == 20, asinh(x), 0) +
    where(row == 21, acosh(p), 0) + where(row == 22, atanh(u), 0) + where(row == 23, erf(x), 0) +
    where(row == 24, p ** u, 0) + where(row == 25, u ** 3, 0) + where(row == 26, x % p, 0) +
    where(row == 27, 1 / p, 0) + where(row == 28, sigmoid(x), 0) + where(row == 29, silu(x), 0) +
    where(row == 30, gelu(x), 0) + where(row == 31, abs(x), 0) + where(row == 32, -x, 0) +
    where(row == 33, sign(x), 0) + where(row == 34, min(x, y), 0) + where(row == 35, clamp(x, -1, 2), 0)
}
