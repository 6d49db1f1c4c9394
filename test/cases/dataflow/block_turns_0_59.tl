# A transpose of a block, and a column of one, lose no bit, and no infinity or NaN.
# tolerance: 0
# targets: ref tensix
# flags tensix: --metalium 0.59
# input: a = rng.normal(size=(40, 70)); a[3, :3] = np.inf, -np.inf, np.nan
# expect: z = a.T
# expect: u = a[:, 32]
kernel block_turns_0_59(a: Tensor<f32, [40, 70]>, z: ref Tensor<f32, [70, 40]>,
                        u: ref Tensor<f32, [40]>) with cores=[1, 1] {
  buffer a_in: Tensor<f32, [40, 70]> with depth=1
  buffer z_out: Tensor<f32, [70, 40]>
  buffer u_out: Tensor<f32, [40]>

  reader {
    with p = reserve(a_in) { p = a }
  }
  compute {
    with p = wait(a_in) {
      with r = reserve(z_out) { r = transpose(p) }
      with r = reserve(u_out) { r = p[:, 32] }
    }
  }
  writer {
    with r = wait(z_out) { z = r }
    with r = wait(u_out) { u = r }
  }
}
