# A short slice lies over zeros, a vector is a first row, and a copy never broadcasts.
# targets: ref tensix
# expect: corner = np.pad(x[:5, :7], [(0, 27), (0, 25)]); row = np.pad(v[None], [(0, 31), (0, 12)])
# expect: back = x[3, 4:24]; parts = np.block([[np.pad(x[:2, :9], [(0, 14), (0, 23)])], [np.ones((16, 32))]])
# expect: turned = x[8:40, :32].T; picked = x[order][:, ::2]; untouched = np.zeros((32, 32))
# input: order = rng.permutation(40)[:32]
kernel move(x: Tensor<bf16, [40, 40]>, v: Tensor<bf16, [20]>, order: Tensor<i32, [32]>,
            corner: ref Tensor<bf16, [32, 32]>, row: ref Tensor<bf16, [32, 32]>,
            back: ref Tensor<bf16, [20]>, parts: ref Tensor<bf16, [32, 32]>,
            turned: ref Tensor<bf16, [32, 32]>, picked: ref Tensor<bf16, [32, 20]>,
            untouched: ref Tensor<bf16, [32, 32]>) with cores=[1, 1] {
  buffer lane: Tensor<bf16, [32, 32]> with depth=1
  reader {
    with p = reserve(lane) { p = x[0:32, 0:32]; p = x[0:5, 0:7] }
    with p = reserve(lane) { p = v }
    with p = reserve(lane) { p = x[3:6, 4:30] }
    with p = reserve(lane) { p = 1; p[0:16] = x[0:2, 0:9] }
    with p = reserve(lane) { p = transpose(x[8:40, 0:32]) }
    with p = reserve(lane) { p[i, j in 0..20] = x[order[i], 2 * j] }
    with p = reserve(lane) {}
  }
  writer {
    with p = wait(lane) { corner = p }
    with p = wait(lane) { row = p }
    with p = wait(lane) { back = p }
    with p = wait(lane) { parts = p }
    with p = wait(lane) { turned = p }
    with p = wait(lane) { picked = p }
    with p = wait(lane) { untouched = p }
  }
}
