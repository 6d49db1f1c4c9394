# The reader gives a block too few.
# targets: ref
kernel short(x: Tensor<f32, [96, 32]>, y: ref Tensor<f32, [96, 32]>) with cores=[1, 1] {
  buffer lane: Tensor<f32, [32, 32]>
  reader { for m in 0..64 by 32 { with p = reserve(lane) { p = x[m] } } }
  writer { for m in 0..96 by 32 { with p = wait(lane) { y[m] = p } } }  # error: has ended
}
