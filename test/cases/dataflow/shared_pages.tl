# Cores write parts of the same pages, at places known only at run time, and disturb nothing else.
# targets: ref tensix
# input: pos = 33; order = rng.permutation(12)
# expect: cache = cache.copy(); cache[:, 33] = x[:3, :40]; strips = strips.copy(); strips[1:34, 2:17] = x[:33, :15]
# expect: sorted = np.zeros((12, 40)); sorted[order] = x[:12, :40]; turned = x[:40, :21].T
# expect: direct = x[1:36, 2:50]; stack = x[:42, :35].reshape(6, 7, 35)
kernel patch(x: Tensor<bf16, [48, 50]>, pos: i32, order: Tensor<i64, [12]>,
             cache: ref Tensor<bf16, [3, 50, 40]>, strips: ref Tensor<f32, [35, 20]>,
             sorted: ref Tensor<bf16, [12, 40]>, turned: ref Tensor<bf16, [21, 40]>,
             direct: ref Tensor<bf16, [35, 48]>, stack: ref Tensor<bf16, [6, 7, 35]>)
    with cores=[3, 1] {
  const c = core.x
  buffer row: Tensor<bf16, [40]>
  buffer part: Tensor<bf16, [40, 40]>
  buffer pair: Tensor<bf16, [2, 7, 35]>
  reader {
    with p = reserve(row) { p = x[c, 0:40] }
    with p = reserve(part) { p = x[0:33, 5 * c:5 * c + 5] }
    with p = reserve(part) { for i in 0..4 { p[i] = x[4 * c + i, 0:40] } }
    with p = reserve(part) { p = x[0:40, 7 * c:7 * c + 7] }
    with p = reserve(pair) { p = reshape(x[14 * c:14 * c + 14, 0:35], [2, 7, 35]) }
    direct[:, 16 * c:16 * c + 16] = x[1:36, 16 * c + 2:16 * c + 18]
  }
  writer {
    with p = wait(row) { cache[c, pos] = p }
    with p = wait(part) { strips[1:34, 5 * c + 2:5 * c + 7] = p }
    with p = wait(part) { for i in 0..4 { sorted[order[4 * c + i]] = p[i] } }
    with p = wait(part) { turned[7 * c:7 * c + 7] = transpose(p[:, 0:7]) }
    with p = wait(pair) { stack[2 * c:2 * c + 2] = p }
  }
}
