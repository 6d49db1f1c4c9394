# sizes: N=19 | N=0
# targets: ref cpu c
# input: a = rng.integers(-9, 9, N)
# input: e = rng.integers(0, 200, N)
# expect: result0 = a.astype(np.int32) ** e.astype(np.int32)
# expect: result1 = 2 ** np.arange(N)
# expect: result2 = a.astype(np.int64)[:, None] ** np.arange(4)
# expect: result3 = 3 ** np.arange(N)
fn powers(a: Tensor<i32, [N]>, e: Tensor<u8, [N]>) {
  var threes: Tensor<i64, [N]>
  threes[i] = 3 ** i
  return (a ** e, 2 ** iota(N), a[:, new] ** iota(4), threes)
}
