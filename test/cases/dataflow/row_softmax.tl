# The library in compute, on a block whose width is a size, with the default grid.
# targets: ref tensix
# sizes: M=70 N=96 | M=1 N=32
# expect: y = softmax(x)
kernel rows(x: Tensor<bf16, [M, N]>, y: ref Tensor<bf16, [M, N]>) {
  buffer x_in, y_out: Tensor<bf16, [32, N]>
  reader { parallel for m in 0..M by 32 { with p = reserve(x_in) { p = x[m] } } }
  compute {
    parallel for m in 0..M by 32 { with p = wait(x_in), r = reserve(y_out) { r = softmax(p) } }
  }
  writer { parallel for m in 0..M by 32 { with r = wait(y_out) { y[m] = r } } }
}
