# An explicit rounding goes to even, also where f16 overflows or is subnormal.
# targets: ref tensix
# input: x = np.concatenate([rng.normal(size=300) * 10.0 ** rng.integers(-9, 6, 300), 1 + np.arange(96) / 2048,
# input:                     [65519, 65520, -np.inf, 0]])
# expect: result0 = rounded(x, "bf16"); result1 = rounded(x, "f16")
# tolerance: 0
fn narrow(x: Tensor<f32, [400]>) -> (Tensor<f32, [400]>, Tensor<f32, [400]>) {
  return (x as bf16, x as f16)
}
