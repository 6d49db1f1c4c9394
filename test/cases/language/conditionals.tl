# targets: ref cpu c
# sizes: N=9
# input: limit = 4
# expect: i = np.arange(N)
# expect: result0 = np.where(x < -1, -1, np.where((x > 0) & (i < limit), x * x, x[::-1]))
# expect: result1 = x + 1
fn choose(x: Tensor<f32, [N]>, limit: i32) {
  var y: Tensor<f32, [N]>
  y[i] = if x[i] < -1 { -1 } else if x[i] > 0 && i < limit {
    const v = x[i]
    v * v
  } else { x[N - 1 - i] }
  const shifted = if limit > 100 { assert(false, "never reached"); x } else { x + 1 }
  return (y, shifted)
}
