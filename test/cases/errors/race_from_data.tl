# targets: ref
# sizes: N=5
# input: to = np.array([0, 3, 1, 3, 2])
fn f(x: Tensor<f32, [N]>, to: Tensor<i32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  parallel for i in 0..N {
    y[to[i]] = x[i]  # error: (i = 3) writes y[3], which (i = 1) writes
  }
  return y
}
