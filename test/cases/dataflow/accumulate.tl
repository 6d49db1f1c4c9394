# A block that is added to keeps its sum in f32: in bf16, a sum of ones would stop at 256.
# targets: ref tensix
# input: x = np.ones((32, 32))
# expect: y = 400 * x
kernel count(x: Tensor<bf16, [32, 32]>, y: ref Tensor<bf16, [32, 32]>) with cores=[1, 1] {
  buffer x_in, y_out: Tensor<bf16, [32, 32]>
  reader { with p = reserve(x_in) { p = x } }
  compute {
    with p = wait(x_in), r = reserve(y_out) {
      for turn in 0..400 { r += p }
    }
  }
  writer { with r = wait(y_out) { y = r } }
}
