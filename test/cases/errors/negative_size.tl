# sizes: N=4
fn f(x: Tensor<f32, [N]>) {
  return zeros([N - 6])  # error: -2
}
