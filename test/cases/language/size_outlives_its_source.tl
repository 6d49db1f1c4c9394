# A size that was read from a tensor stays as it was when the tensor changes.
# sizes: N=9
# targets: ref cpu c
# input: n = [5]
# expect: result0 = result1 = x[:5]; n = [1]
fn prefix(x: Tensor<f32, [N]>, n: ref Tensor<i64, [1]>) {
  const y = x[:n[0]]
  n[0] = 1
  return (y, y)
}
