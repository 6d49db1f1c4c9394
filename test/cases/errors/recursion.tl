# sizes: N=4
fn even(v) { return odd(v) }
fn odd(v) { return even(v) }  # error: recursion
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return even(x)
}
