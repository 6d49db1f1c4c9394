# A box may start anywhere, change its type, and be cut by a choice; its neighbours stay as they are.
# targets: ref tensix
# sizes: W=100
# input: pos = 37; ids = rng.integers(0, 90, 40)
# expect: shifted = x[5:45, 3:67]; at_pos = x[37:77, :64]; widened = x[:40, :64]
# expect: joined = np.concatenate([x[:40, :21], x[50:90, 7:50]], 1); rows = x[ids, :64]
# expect: padded = np.pad(x[:30, :50], [(3, 7), (5, 9)]); spread = np.tile(x[7, :64], (40, 1))
# expect: columns = np.tile(x[:40, 9:10], (1, 64)); folded = x[:40, :64].reshape(64, 40).T
# expect: causal = np.where(np.arange(64) <= np.arange(40)[:, None] + 37, 0, -1e4)
# expect: ramp = np.arange(40)[:, None] - 2 * np.arange(64) + 37
kernel cut(x: Tensor<bf16, [90, W]>, pos: i64, ids: Tensor<i32, [40]>,
           shifted: ref Tensor<bf16, [40, 64]>, at_pos: ref Tensor<bf16, [40, 64]>,
           joined: ref Tensor<bf16, [40, 64]>, rows: ref Tensor<bf16, [40, 64]>,
           padded: ref Tensor<bf16, [40, 64]>, spread: ref Tensor<bf16, [40, 64]>,
           columns: ref Tensor<bf16, [40, 64]>, folded: ref Tensor<f32, [40, 64]>,
           widened: ref Tensor<f32, [40, 64]>, causal: ref Tensor<f32, [40, 64]>,
           ramp: ref Tensor<f32, [40, 64]>) with cores=[1, 1] {
  buffer narrow: Tensor<bf16, [40, 64]>
  buffer wide: Tensor<f32, [40, 64]>
  reader {
    with p = reserve(narrow) { p = x[5:45, 3:67] }
    with p = reserve(narrow) { p = x[pos:pos + 40, 0:64] }
    with p = reserve(narrow) { p = concat(x[0:40, 0:21], x[50:90, 7:50], axis=1) }
    with p = reserve(narrow) { p[i in 0..40, j in 0..64] = x[ids[i], j] }
    with p = reserve(narrow) {
      p[i in 0..40, j in 0..64] = if i >= 3 && i < 33 && j >= 5 && j < 55 { x[i - 3, j - 5] } else { 0 }
    }
    with p = reserve(narrow) { p[i in 0..40, j in 0..64] = x[7, j] }
    with p = reserve(narrow) { p[i in 0..40, j in 0..64] = x[i, 9] }
    with p = reserve(narrow) { p[i in 0..40, j in 0..64] = x[(j * 40 + i) / 64, (j * 40 + i) % 64] }
    with p = reserve(wide) { p = x[0:40, 0:64] }
    with p = reserve(wide) { p[i in 0..40, j in 0..64] = if j <= i + pos { 0.0 } else { -1e4 } }
    with p = reserve(wide) { p[i in 0..40, j in 0..64] = (i - 2 * j + pos) as f32 }
  }
  writer {
    with p = wait(narrow) { shifted = p }
    with p = wait(narrow) { at_pos = p }
    with p = wait(narrow) { joined = p }
    with p = wait(narrow) { rows = p }
    with p = wait(narrow) { padded = p }
    with p = wait(narrow) { spread = p }
    with p = wait(narrow) { columns = p }
    with p = wait(narrow) { folded = p }
    with p = wait(wide) { widened = p }
    with p = wait(wide) { causal = p }
    with p = wait(wide) { ramp = p }
  }
}
