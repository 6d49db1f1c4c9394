# Broadcasts and slices of blocks lose no bit, and no infinity or NaN.
# tolerance: 0
# targets: ref tensix
# flags tensix: --metalium 0.59 --chip wormhole
# input: a = rng.normal(size=(40, 70)); a[3, :3] = np.inf, -np.inf, np.nan
# expect: y = np.zeros((6, 40, 70))
# expect: y[0] = b
# expect: y[1] = c[:, None]
# expect: y[2] = a[0, 32]
# expect: y[3] = a[::-1]
# expect: y[4] = np.roll(a, -32, 1)
# expect: y[5] = a; y[5, 32:, 32:64] = 7
kernel block_moves_0_59(a: Tensor<f32, [40, 70]>, b: Tensor<f32, [70]>, c: Tensor<f32, [40]>,
                        y: ref Tensor<f32, [6, 40, 70]>) with cores=[1, 1] {
  buffer a_in: Tensor<f32, [40, 70]> with depth=1
  buffer b_in: Tensor<f32, [70]> with depth=1
  buffer c_in: Tensor<f32, [40]> with depth=1
  buffer y_out: Tensor<f32, [40, 70]>

  reader {
    with p = reserve(a_in) { p = a }
    with p = reserve(b_in) { p = b }
    with p = reserve(c_in) { p = c }
  }
  compute {
    with p = wait(a_in), q = wait(b_in), s = wait(c_in) {
      with r = reserve(y_out) { r = q }
      with r = reserve(y_out) { r = s[:, new] }
      with r = reserve(y_out) { r = p[0, 32] }
      with r = reserve(y_out) { r[i, j] = p[39 - i, j] }
      with r = reserve(y_out) { r = concat(p[:, 32:], p[:, :32], axis=1) }
      with r = reserve(y_out) {
        r = p
        r[32:, 32:64] = 7
      }
    }
  }
  writer {
    for n in 0..6 { with r = wait(y_out) { y[n] = r } }
  }
}
