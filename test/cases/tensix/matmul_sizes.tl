# A long sum needs the 32-bit DST, and an empty one is zero.
# targets: ref tensix
# sizes: M=5 K=4099 N=7 | M=33 K=0 N=2 | M=0 K=3 N=2 | M=290 K=33 N=260
# input: a = rng.uniform(0.5, 1, (M, K)); b = rng.uniform(0.5, 1, (N, K))
# expect: result = a @ b.T + 1
fn product(a: Tensor<bf16, [M, K]>, b: Tensor<bf16, [N, K]>) -> Tensor<f32, [M, N]> {
  return a @ transpose(b) + 1
}
