# Maxima along tiles keep all 24 bits, and see nothing of the padding.
# tolerance: 0
# targets: ref tensix
# flags tensix: --metalium 0.81
# input: a = -1 - rng.random((40, 70)); a[2] = -np.inf
# expect: y = np.zeros((4, 40))
# expect: y[0] = a.max(1)
# expect: y[1] = -a.max(1)
# expect: y[2] = a.argmax(1)
# expect: y[3] = (a > -1.01).any(1)
# expect: z = np.zeros((1, 70))
# expect: z[0] = a.max(0)
# expect: u = np.zeros((1, 33))
# expect: u[0] = b.max(1)
# expect: v = np.zeros((1, 1))
# expect: v[0] = a.max()
kernel block_maxima_0_81(a: Tensor<f32, [40, 70]>, b: Tensor<f32, [33, 170]>,
                         y: ref Tensor<f32, [4, 40]>, z: ref Tensor<f32, [1, 70]>,
                         u: ref Tensor<f32, [1, 33]>, v: ref Tensor<f32, [1, 1]>)
    with cores=[1, 1] {
  buffer a_in: Tensor<f32, [40, 70]> with depth=1
  buffer b_in: Tensor<f32, [33, 170]> with depth=1
  buffer y_out: Tensor<f32, [40]>
  buffer z_out: Tensor<f32, [70]>
  buffer u_out: Tensor<f32, [33]>
  buffer v_out: Tensor<f32, [1]>

  reader {
    with p = reserve(a_in) { p = a }
    with p = reserve(b_in) { p = b }
  }
  compute {
    with p = wait(a_in), q = wait(b_in) {
      with r = reserve(y_out) { r = max(p, axis=1) }
      with r = reserve(y_out) { r = min(-p, axis=1) }
      with r = reserve(y_out) { r = argmax(p, axis=1) }
      with r = reserve(y_out) { r = any(p > -1.01, axis=1) }
      with r = reserve(z_out) { r = max(p, axis=0) }
      with r = reserve(u_out) { r = max(q, axis=1) }
      with r = reserve(v_out) { r = max(p) }
    }
  }
  writer {
    for n in 0..4 { with r = wait(y_out) { y[n] = r } }
    for n in 0..1 { with r = wait(z_out) { z[n] = r } }
    for n in 0..1 { with r = wait(u_out) { u[n] = r } }
    for n in 0..1 { with r = wait(v_out) { v[n] = r } }
  }
}
