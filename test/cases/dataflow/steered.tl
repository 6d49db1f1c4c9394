# Loops and branches of compute that follow the values in blocks.
# targets: ref tensix
# flags tensix: --metalium 0.81
# input: counts = [3, 20, 2]
# input: x = np.full((32, 40), 40.0)
# expect: y = np.stack([x / 64, x + 3, x + 20, x + 2])
# expect: doubled = np.tile(np.arange(3) * 2, (2, 1)) + (counts > 2)
kernel steered(x: Tensor<f32, [32, 40]>, counts: Tensor<i32, [3]>, y: ref Tensor<f32, [4, 32, 40]>,
               doubled: ref Tensor<i32, [2, 3]>) with cores=[1, 1] {
  buffer x_in, y_out: Tensor<f32, [32, 40]>
  buffer counts_in: Tensor<i32, [3]>
  buffer doubled_out: Tensor<i32, [2, 3]>

  reader {
    with p = reserve(x_in), q = reserve(counts_in) { p = x; q = counts }
  }
  compute {
    with p = wait(x_in), q = wait(counts_in) {
      with r = reserve(y_out) {
        r = p
        while max(r) > 1 { r = r * 0.5 }
      }
      for n in 0..3 {
        with r = reserve(y_out) {
          r = p
          for step in 0..q[n] { r += 1 }
        }
      }
      with r = reserve(doubled_out) { r[i, j] = (2 * j + where(q[j] > 2, 1, 0)) as i32 }
    }
  }
  writer {
    for n in 0..4 { with r = wait(y_out) { y[n] = r } }
    with r = wait(doubled_out) { doubled = r }
  }
}
