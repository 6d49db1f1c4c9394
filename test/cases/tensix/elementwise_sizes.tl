# Edges, more tiles than cores, and nothing at all. Each input is read once.
# targets: ref tensix
# sizes: M=288 N=352 | M=1 N=1 | M=37 N=131 | M=0 N=5
# expect: result = (a - b) * c + a
# stats tensix: launches == 1 and cores == 64 and scratch_bytes == 0 and dram_read_bytes == input_bytes
fn blend(a: Tensor<bf16, [M, N]>, b: Tensor<bf16, [M, N]>, c: Tensor<f32, [M, N]>) -> Tensor<f32, [M, N]> {
  return (a - b) * c + a
}
