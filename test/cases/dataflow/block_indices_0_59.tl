# Masks and integer arithmetic on indices, with an offset that is known at run time.
# targets: ref tensix
# flags tensix: --metalium 0.59
# input: shift = 35
# input: i, j = np.ogrid[:40, :70]
# expect: y = np.zeros((9, 40, 70))
# expect: y[0] = np.where(j <= i + 35, a, -np.inf)
# expect: y[1] = np.where((j == i) | (j > 60), 0, a)
# expect: y[2] = j % 3 - i // 7
# expect: y[3] = (j ^ 5) - j + (i & 6)
# expect: y[4] = j + 35 - i
# expect: y[5] = a * 2
# expect: y[6] = a * 3
# expect: y[7] = ((a + 1) * a + 1) * a + 1
# expect: y[8] = 0; y[8, :32, :64] = np.hstack([a[:32, :32], a[:32, :32] + 1])
kernel block_indices_0_59(a: Tensor<bf16, [40, 70]>, shift: i32, y: ref Tensor<f32, [9, 40, 70]>)
    with cores=[1, 1] {
  buffer a_in: Tensor<bf16, [40, 70]> with depth=1
  buffer y_out: Tensor<f32, [40, 70]>

  reader {
    with p = reserve(a_in) { p = a }
  }
  compute {
    with p = wait(a_in) {
      with r = reserve(y_out) { r[i, j] = where(j <= i + shift, p[i, j], -inf) }
      with r = reserve(y_out) { r[i, j] = where(j == i || j > 60, 0, p[i, j]) }
      with r = reserve(y_out) { r[i, j] = j % 3 - i / 7 }
      with r = reserve(y_out) { r[i, j] = (j ^ 5) - j + (i & 6) }
      with r = reserve(y_out) { r[i, j] = j + shift - i }
      with r = reserve(y_out) {
        r = p
        if shift > 3 { r = r * 2 }
        if shift > 99 { r = r + 1 }
      }
      with r = reserve(y_out) {
        r = p
        if sum(abs(p)) > 1 { r = r * 3 } else { r = 0 }
      }
      with r = reserve(y_out) {
        r = 1
        for n in 0..shift - 32 { r = r * p + 1 }
      }
      with r = reserve(y_out) {
        r = 0
        for n in 0..2 { r[:32, 32 * n:32 * n + 32] = p[:32, :32] + n }
      }
    }
  }
  writer {
    for n in 0..9 { with r = wait(y_out) { y[n] = r } }
  }
}
