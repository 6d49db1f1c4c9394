# targets: ref cpu c
# sizes: N=4
# input: offset = 2**63 - 1
fn f(x: Tensor<f32, [N]>, offset: i64) -> Tensor<f32, [N]> {
  var y = x
  y[i] = x[i + offset]  # error: out of range
  return y
}
