# targets: ref cpu c
# sizes: R=130 C=170 | R=1 C=3
# expect: result0, result1, result2 = x.max(1), x.mean(1), x - x.mean(1, keepdims=True)
# expect: result3, result4 = x.min(), (x * x).sum()
# explains: group-siblings split
# after group: 2 times (parallel
fn statistics(x: Tensor<f32, [R, C]>)
    -> (Tensor<f32, [R]>, Tensor<f32, [R]>, Tensor<f32, [R, C]>, f32, f32) {
  const middle = mean(x, axis=1)
  return (max(x, axis=1), middle, x - middle[:, new], min(x), sum(x * x))
}
