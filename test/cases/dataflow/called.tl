# A function calls a kernel on a formula, on a slice, in a loop, and on one tensor twice.
# targets: ref
# expect: result = np.concatenate([4 * (np.abs(x) + x), 2 * x])
# dumps
kernel double(x: Tensor<f32, [M, N]>, y: ref Tensor<f32, [M, N]>) with cores=[2, 1] {
  buffer x_in, y_out: Tensor<f32, [32, 32]>
  reader {
    parallel for m in 0..M by 32, n in 0..N by 32 { with p = reserve(x_in) { p = x[m, n] } }
  }
  compute {
    parallel for m in 0..M by 32, n in 0..N by 32 {
      with p = wait(x_in), r = reserve(y_out) { r = p + p }
    }
  }
  writer {
    parallel for m in 0..M by 32, n in 0..N by 32 { with r = wait(y_out) { y[m, n] = r } }
  }
}

fn layers(x: Tensor<f32, [64, 40]>) -> Tensor<f32, [128, 40]> {
  var h: Tensor<f32, [64, 40]>
  double(relu(x), h)
  for layer in 0..2 { double(h, h) }
  var both: Tensor<f32, [128, 40]>
  both[0:64] = h
  double(x, both[64:128])
  return both
}
