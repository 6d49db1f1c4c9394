# Values that change places, and old versions that are read after an update, need copies.
# targets: ref cpu c
# sizes: N=4
# expect: result0 = 8; result1 = 13; result2 = x + 2; result3 = 2 * x + 2
# expect: result4 = np.concatenate([[7], x[1:]]) + x; result5 = y; y = y[::-1] + 1
fn versions(x: Tensor<f32, [N]>, y: ref Tensor<f32, [N]>) {
  var (a, b) = (1, 2)
  var (u, w) = (x, 2 * x)
  for i in 0..N {
    const (old_a, old_u) = (a, u)
    a = b
    b += old_a
    u = w + 1
    w = old_u
  }
  var z = x * 1
  const before = z
  z[0] = 7
  const given = y
  y[i] = y[N - 1 - i] + 1
  return (a, b, u, w, z + before, given)
}
