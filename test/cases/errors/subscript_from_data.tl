# targets: ref cpu c
# sizes: N=4
# input: at = [0, 1, -3, 2]
fn f(x: Tensor<f32, [N]>, at: Tensor<i32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  y[i] = x[at[i]]  # error: index -3
  return y
}
