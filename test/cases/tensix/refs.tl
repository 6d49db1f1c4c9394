# In place where that is safe, and through scratch where it is not.
# targets: ref tensix
# sizes: N=45
# input: rate = 0.5
# expect: result = a.copy(); w = w - rate * (a @ b); a, b = b.T.copy(), a
fn step(w: ref Tensor<f32, [N, N]>, a: ref Tensor<bf16, [N, N]>, b: ref Tensor<bf16, [N, N]>, rate: f32)
    -> Tensor<bf16, [N, N]> {
  w -= rate * (a @ b)
  const old = a
  a = transpose(b)
  b = old
  return old
}
