# sizes: N=4
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return x + sum(i) x[i + 1]  # error: i in 0..N
}
