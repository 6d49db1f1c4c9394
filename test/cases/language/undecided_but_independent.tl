# targets: ref cpu c
# sizes: N=300
# input: to = rng.permutation(N)
# expect: result = x.copy(); k = to.astype(int); result[k] = 2 * x[k] + np.roll(x, -1)
fn f(x: Tensor<f32, [N]>, to: Tensor<i32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  const before = y
  parallel for i in 0..N {
    const other = to[(i + 1) % N]
    y[to[i]] = y[to[i]] * 2 + before[(i + 1) % N] + if other < 0 { y[other] } else { 0 }
  }
  return y
}
