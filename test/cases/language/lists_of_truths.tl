# sizes: N=3
# targets: ref cpu c
# input: x = [1, -1, 1]
# expect: result0, result1, result2 = [True, False, False], [False, True], [False, False, True]
# expect: result3, result4 = [True, False], [True, False, True, True]
fn truths(x: Tensor<f32, [N]>) -> (Tensor<bool, [N]>, Tensor<bool, [2]>, Tensor<bool, [N]>,
                                   Tensor<bool, [2]>, Tensor<bool, [4]>) {
  const first = [true, false]
  return ((x > 0) & [true, true, false], ~first, where(x > 0, [false, true, true], false),
          if x[0] > 0 { first } else { [true, true] }, concat(first, pad([true], 0, 1, value=true)))
}
