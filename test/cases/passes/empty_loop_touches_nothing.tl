# The element is out of range, which is no error in a loop that never runs.
# sizes: N=4 K=0 | N=1 K=0
# targets: ref cpu c
# input: at = 2**40
# expect: result = start
# dumps
fn add_at(start: Tensor<f32, [N]>, x: Tensor<f32, [K]>, at: i64) {
  var y = start
  for k in 0..K { y[at] += x[k] }
  return y
}
