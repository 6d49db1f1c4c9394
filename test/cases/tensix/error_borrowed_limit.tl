# The room for `ramp` is that of x, which is checked where nothing else implies it.
# targets: tensix
# input: n = 7
fn borrowed(x: Tensor<f32, [4]>, n: i64) -> f32 {
  var total = 0.0
  for t in 0..n {
    if t <= 4 { total += sum(x[0:t]) }
    var ramp: Tensor<f32, [t]> = iota(t) as f32  # error: room
    ramp[0:t / 2] = 1
    total += sum(ramp)
  }
  return total
}
