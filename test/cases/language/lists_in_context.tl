# targets: ref cpu c
# input: n = [2**31 - 1, 0]
# expect: result0 = [1e300, 0.5]
# expect: result1 = [-2**31, 2]
fn lists(n: Tensor<i32, [2]>) {
  const wide: Tensor<f64, [2]> = [1e300, 1 / 2]
  return (wide, n + [1, 2])
}
