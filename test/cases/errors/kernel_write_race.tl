# A plain `for` runs in full on every core.
# targets: ref
kernel copy(x: Tensor<f32, [64, 32]>, y: ref Tensor<f32, [64, 32]>) with cores=[2, 1] {
  buffer lane: Tensor<f32, [32, 32]>
  reader { for m in 0..64 by 32 { with p = reserve(lane) { p = x[m] } } }
  writer { for m in 0..64 by 32 { with p = wait(lane) { y[m] = p } } }  # error: race
}
