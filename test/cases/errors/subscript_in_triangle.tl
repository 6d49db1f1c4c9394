# targets: ref cpu c
# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  y[i] = sum(k in 0..i) x[i + k]  # error: index 4
  return y
}
