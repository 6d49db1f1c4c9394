# Sums and products of blocks whose padding would not be zero.
# targets: ref tensix
# flags tensix: --metalium 0.81
# expect: y = np.zeros((6, 40, 64))
# expect: y[0] = a @ b
# expect: y[1] = np.maximum(a @ b + c, 0)
# expect: y[2] = np.exp(a) @ (b + 1)
# expect: y[3] = (a @ b) * (abs(a) @ b)
# expect: y[4] = np.tril(a) @ b
# expect: y[5] = abs(a[:, :3, None] - b[:3]).sum(1)
# expect: z = np.zeros((1, 40, 40))
# expect: z[0] = a @ a.T
# expect: u = np.zeros((1, 64, 64))
# expect: u[0] = b.T @ b
# expect: v = np.zeros((4, 70))
# expect: v[0] = (a + 1).sum(0)
# expect: v[1] = b @ c
# expect: v[2] = a[:3].prod(0)
# expect: v[3] = (b * b).sum(1) + np.exp(a).sum()
kernel block_sums_0_81(a: Tensor<bf16, [40, 70]>, b: Tensor<bf16, [70, 64]>, c: Tensor<bf16, [64]>,
                       y: ref Tensor<f32, [6, 40, 64]>, z: ref Tensor<f32, [1, 40, 40]>,
                       u: ref Tensor<f32, [1, 64, 64]>, v: ref Tensor<f32, [4, 70]>)
    with cores=[1, 1] {
  buffer a_in: Tensor<bf16, [40, 70]> with depth=1
  buffer b_in: Tensor<bf16, [70, 64]> with depth=1
  buffer c_in: Tensor<bf16, [64]> with depth=1
  buffer y_out: Tensor<f32, [40, 64]>
  buffer z_out: Tensor<f32, [40, 40]>
  buffer u_out: Tensor<f32, [64, 64]>
  buffer v_out: Tensor<f32, [70]>

  reader {
    with p = reserve(a_in) { p = a }
    with p = reserve(b_in) { p = b }
    with p = reserve(c_in) { p = c }
  }
  compute {
    with p = wait(a_in), q = wait(b_in), s = wait(c_in) {
      with r = reserve(y_out) { r = p @ q }
      with r = reserve(y_out) { r = relu(p @ q + s) }
      with r = reserve(y_out) { r = exp(p) @ (q + 1) }
      with r = reserve(y_out) { r = (p @ q) * (abs(p) @ q) }
      with r = reserve(y_out) { r[i, j] = sum(k in 0..i + 1) p[i, k] * q[k, j] }
      with r = reserve(y_out) { r[i, j] = sum(k in 0..3) abs(p[i, k] - q[k, j]) }
      with r = reserve(z_out) { r = p @ transpose(p) }
      with r = reserve(u_out) { r = transpose(q) @ q }
      with r = reserve(v_out) { r = sum(p + 1, axis=0) }
      with r = reserve(v_out) { r = q @ s }
      with r = reserve(v_out) { r = prod(p[:3], axis=0) }
      with r = reserve(v_out) { r = sum(q * q, axis=1) + sum(exp(p)) }
    }
  }
  writer {
    for n in 0..6 { with r = wait(y_out) { y[n] = r } }
    for n in 0..1 { with r = wait(z_out) { z[n] = r } }
    for n in 0..1 { with r = wait(u_out) { u[n] = r } }
    for n in 0..4 { with r = wait(v_out) { v[n] = r } }
  }
}
