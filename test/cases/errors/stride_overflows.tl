# targets: ref cpu c
# sizes: N=5
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  y[i] = x[i * (1 << 62)]  # error: out of range
  return y
}
