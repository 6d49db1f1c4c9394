# targets: ref cpu c
# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  for i in 0..N { y[i] = x[2 * i] }  # error: index 4
  return y
}
