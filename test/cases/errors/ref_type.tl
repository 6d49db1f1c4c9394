# sizes: N=4
fn clear(v: ref Tensor<f16, [N]>) { v = 0 }
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  clear(y)  # error: exact
  return y
}
