# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  parallel for i in 1..N {
    const before = y[i - 1]  # error: reads
    y[i] = before
  }
  return y
}
