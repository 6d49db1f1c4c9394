# Integers that an f32 would round stay out of compute. The sizes differ, so that each result has a
# launch of its own.
# targets: tensix
# input: x = [1, -1, 1, 1, -1]; n = 123456789
# expect: result0 = np.where(x > 0, n, 0)
# expect: result1 = x[:4] > 0
# expect: result2 = [4097**2]
# expect: result3 = [[2]]
fn large(x: Tensor<f32, [5]>, n: i64)
    -> (Tensor<i64, [5]>, Tensor<bool, [4]>, Tensor<i64, [1]>, Tensor<i64, [1, 1]>) {
  const chosen = where(x > 0, n, 0)
  const is_same = where(x[0:4] > 0, n, n + 1) == n
  const product = full([1], prod(where(x[0:3] > 0, 4097, 1)))
  const last = full([1, 1], argmax(where(x[0:3] > 0, iota(3) + 100000000, 0)))
  return (chosen, is_same, product, last)
}
