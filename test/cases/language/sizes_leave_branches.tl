# A result's size may be worked out in the branch or the loop that returns it.
# targets: ref cpu c
# sizes: N=5
# input: x = [3, 1, -4, 1, 5]
# input: none = 0
# expect: result0 = [3, 1]
# expect: result1 = [3, 1, 4, 1, 5]
# expect: result2 = [3, 1, 1, 5]
# expect: result3 = [0]
# expect: result4 = [7, 7]
fn up_to_negative(x: Tensor<f32, [N]>) -> Tensor<f32, [_]> {
  for i in 0..N {
    if x[i] < 0 { return x[0:i] }
  }
  return x
}

fn positives(x: Tensor<f32, [N]>) -> Tensor<f32, [_]> {
  if x[0] < 0 { return zeros([1]) }
  var y: Tensor<f32, [sum(x > 0)]>
  var next = 0
  for i in 0..N {
    if x[i] <= 0 { continue }
    y[next] = x[i]
    next += 1
  }
  return y
}

fn shorter(n: i64) {
  for turn in 0..2 {
    if n > 0 { return ones([n - 1]) }
  }
  return full([2], 7.0)
}

fn sizes(x: Tensor<f32, [N]>, none: i64) {
  return (up_to_negative(x), up_to_negative(abs(x)), positives(x), positives(-x), shorter(none))
}
