# What outlives its `with` is a tensor of compute's own, though the block's slot is used again.
# targets: ref tensix
# expect: y = x[:32] * x[32:].reshape(3, 32, 32).max(axis=0) + np.arange(32) + x[96:]
# dumps
kernel combine(x: Tensor<bf16, [128, 32]>, y: ref Tensor<f32, [32, 32]>) with cores=[1, 1] {
  const ramp = iota(32) as f32
  buffer x_in: Tensor<bf16, [32, 32]> with depth=1
  buffer y_out: Tensor<f32, [32, 32]>
  reader {
    for m in 0..128 by 32 {
      with p = reserve(x_in) { p = x[m] }
    }
  }
  compute {
    var first: Tensor<bf16, [32, 32]>
    var last = first
    var top: Tensor<f32, [32, 32]> = -inf
    with p = wait(x_in) { first = p }
    for turn in 0..3 {
      with p = wait(x_in) { top = max(top, p); last = p }
    }
    with r = reserve(y_out) { r = first * top + ramp + last }
  }
  writer { with r = wait(y_out) { y = r } }
}
