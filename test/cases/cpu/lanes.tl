# Index arithmetic in the lanes of a vector, nearby elements, narrow rows and turned squares.
# sizes: M=19 N=45 | M=1 N=1
# input: limit = np.resize([3, -2**63, 2**63 - 1, 2**32 + 2, 44], M)
# input: packed = rng.integers(0, 256, (M, N))
# expect: j = np.arange(N)
# expect: result0 = np.where(j < limit[:, None], x, 0) + (40 - 2 * j >= np.arange(M)[:, None]) + j
# expect: result1 = pairs[:, 1::2] - x[:, ::-1]
# expect: result2 = np.stack([packed & 15, packed >> 4], -1).reshape(M, 2 * N) - 8.0
# expect: result3 = narrow * narrow + 1
# expect: result4 = narrow.sum(2)
# expect: result5 = x.T
# expect: result6 = np.tanh(x.T)
# targets: ref cpu c
fn lanes(x: Tensor<f32, [M, N]>, limit: Tensor<i64, [M]>, pairs: Tensor<f32, [M, 2 * N]>,
         packed: Tensor<u8, [M, N]>, narrow: Tensor<f32, [M, N, 3]>) {
  var masked: Tensor<f32, [M, N]>
  masked[i, j] = where(j < limit[i], x[i, j], 0) + where(40 - 2 * j >= i, 1.0, 0.0) + j
  var picked: Tensor<f32, [M, N]>
  picked[i, j] = pairs[i, 2 * j + 1] - x[i, N - 1 - j]
  var nibbles: Tensor<f32, [M, 2 * N]>
  nibbles[i, k] = (packed[i, k / 2] >> k % 2 * 4 & 15) - 8
  return (masked, picked, nibbles, narrow * narrow + 1, sum(narrow, axis=2), transpose(x),
          tanh(transpose(x)))
}
