# Rotary position embedding. Channel i of a head and channel i + D / 2 form a point, which turns by
# an angle that grows with the token's position. The first token is at `start`.
fn rope(x: Tensor<f32, [T, H, D]>, start: i64 = 0, base: f32 = 10000) -> Tensor<f32, [T, H, D]> {
  assert(D % 2 == 0, "a head needs an even number of channels, not {}", D)
  const half = D / 2
  var angle: Tensor<f32, [T, 1, half]>  # the axis of size 1 is broadcast over the heads
  angle[t, 0, i] = (start + t) * base ** (-(i as f32) / half)

  const a = x[:, :, :half]
  const b = x[:, :, half:]
  return concat(a * cos(angle) - b * sin(angle), a * sin(angle) + b * cos(angle), axis=2)
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: T=5 H=3 D=22
# input: start = 7
# expect: angle = np.outer(start + np.arange(T), 10000 ** (-np.arange(0, D, 2) / D))
# expect: z = (x[..., : D // 2] + 1j * x[..., D // 2 :]) * np.exp(1j * angle[:, None])
# expect: result = np.concatenate([z.real, z.imag], axis=-1)
