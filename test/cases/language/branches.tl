# targets: ref cpu c
# sizes: N=7 | N=1
# input: x = np.array([3, -1, 4, -1, 5, -9, 2][:N])
# input: far = 100
# expect: result0 = np.where(x > 0, x * 2, np.where(x < -5, 0, x))
# expect: result1 = [x.max(), (x > 0).sum(), 7, 0]
# expect: result2 = x[::-1] + x.sum()
# expect: result3 = x[:N // 2]
# expect: result4 = -x
fn branches(x: Tensor<f32, [N]>, far: i32)
    -> (Tensor<f32, [N]>, Tensor<f32, [4]>, Tensor<f32, [N]>, Tensor<f32, [_]>, Tensor<f32, [N]>) {
  var y = x
  var top = -inf
  var positive = 0
  for i in 0..N {
    if x[i] > 0 {
      y[i] *= 2
      positive += 1
    } else if x[i] < -5 {
      y[i] = 0
    }
    if x[i] > top { top = x[i] }
  }
  # The side that is not taken is not checked.
  const safe = if far < N { x[far] } else { 7 }
  const both = far < N && x[far] > 0 || far > 1000 && x[far - 2000] > 0
  const built = if x[0] > 0 {
    var turned: Tensor<f32, [N]>
    for i in 0..N { turned[i] = x[N - 1 - i] }
    turned + sum(x)
  } else {
    assert(false, "not taken")
    x
  }
  const part = if far > 0 { x[0:N / 2] } else { x }
  var z = x
  if x[0] > 0 { z = -x }
  return (y, [top, positive, safe, both], built, part, z)
}
