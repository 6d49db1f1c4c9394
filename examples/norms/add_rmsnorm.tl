# The step between two blocks of a transformer: adds a block's output to the residual stream, in
# place, and normalises the sum. bf16 is for storage only; the arithmetic is in f32.
fn add_rmsnorm(stream: ref Tensor<bf16, [M, D]>, block: Tensor<bf16, [M, D]>,
               weight: Tensor<bf16, [D]>, eps: f32 = 1e-6) -> Tensor<bf16, [M, D]> {
  stream += block
  return stream * rsqrt(mean(stream ** 2, axis=1, keepdims=true) + eps) * weight
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: M=5 D=37
# expect: stream = rounded(stream + block, "bf16")
# expect: result = rmsnorm(stream, weight, 1e-6)
