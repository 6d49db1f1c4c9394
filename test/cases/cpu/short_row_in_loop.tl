# Each turn must load the few elements again that the last one stored.
# targets: cpu c
# expect: result0 = x * 0.75 ** 3; result1 = x.mean() * (1 + 0.75 + 0.75 ** 2)
fn decay(x: Tensor<f32, [3]>) -> (Tensor<f32, [3]>, f32) {
  var y = x
  var total: f32
  for turn in 0..3 {
    total += mean(y)
    y *= 0.75
  }
  return (y, total)
}
