# targets: ref cpu c
# sizes: N=0
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  y[i + 1] = x[1:][i]  # error: slice
  return y
}
