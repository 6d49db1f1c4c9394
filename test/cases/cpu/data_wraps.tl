# Arithmetic on i64 data wraps, also where it is fused into a subscript or a sum, or looks positive.
# sizes: N=37
# targets: ref cpu c
# input: big = rng.integers(-2**63, 2**63 - 1, N)
# expect: big = big.astype(np.int64); i = np.arange(N)
# expect: result0 = x[(big * 1000 + i) % 10]
# expect: result1 = np.sum((big * 4) // 4 + 1) % 1000
# expect: result2 = (np.maximum(big[0], 2**62) * 2 // 7) % 1000
# expect: result3 = (i**4 * 2**45 // 7) % 1000
fn wraps(big: Tensor<i64, [N]>, x: Tensor<f32, [10]>) {
  const hash = (big * 1000 + iota(N)) % 10
  var picked: Tensor<f32, [N]>
  picked[i] = x[hash[i]]
  var total = 0
  for i in 0..N { total += (big[i] * 4) / 4 + 1 }
  var powers: Tensor<i64, [N]>
  for i in 0..N {
    assert(x[0] == x[0], "this keeps the loop scalar")
    powers[i] = (i * i * i * i * (1 << 45) / 7) % 1000
  }
  return (picked, total % 1000, (max(big[0], 1 << 62) * 2 / 7) % 1000, powers)
}
