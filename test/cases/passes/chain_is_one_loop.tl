# Two paths to `gate` meet as one access, so the whole chain is one map and needs no scratch.
# sizes: M=70 N=300 | M=1 N=1 | M=0 N=5
# expect: gate = a * b + c; result = silu(gate) * a - gate
# after fuse: 1 times (map
# stats cpu: scratch_bytes == 0
# dumps
fn chain(a: Tensor<f32, [M, N]>, b: Tensor<f32, [M, N]>, c: Tensor<f32, [N]>) -> Tensor<f32, [M, N]> {
  const gate = a * b + c
  const active = silu(gate)
  const scaled = active * a
  return scaled - gate
}
