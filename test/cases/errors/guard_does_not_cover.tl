# targets: ref cpu c
# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y: Tensor<f32, [N]>
  y[i] = if i > 0 { x[i - 2] } else { 0 }  # error: -1
  return y
}
