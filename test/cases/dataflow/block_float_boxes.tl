# Block floats keep their values through copies of any box, as long as each run stays whole.
# targets: ref tensix
# input: x = rng.integers(-7, 8, (40, 50)); y = rng.integers(-7, 8, (40, 50)); ids = rng.integers(0, 40, 20)
# input: cache = np.zeros((40, 50))
# expect: corner = np.pad(y[:20, :21], [(0, 12), (0, 11)]); picked = x[ids, 3:35]; decoded = y[1:21, 2:34]
# expect: cache = cache.copy(); cache[33] = x[5]
kernel move(x: Tensor<bfp8, [40, 50]>, y: Tensor<bfp4, [40, 50]>, ids: Tensor<i32, [20]>,
            corner: ref Tensor<f32, [32, 32]>, picked: ref Tensor<bfp8, [20, 32]>,
            decoded: ref Tensor<bf16, [20, 32]>, cache: ref Tensor<bfp8, [40, 50]>)
    with cores=[1, 1] {
  buffer four: Tensor<bfp4, [32, 32]>
  buffer eight: Tensor<bfp8, [20, 32]>
  reader {
    with p = reserve(four) { p = y[0:20, 0:21] }
    with p = reserve(eight) { p[i, j] = x[ids[i], j + 3] }
    decoded = y[1:21, 2:34] as bf16
    cache[33] = x[5]
  }
  writer {
    with p = wait(four) { corner = p }
    with p = wait(eight) { picked = p }
  }
}
