# What a condition does not prove is checked only where the condition holds.
# targets: ref cpu c
# sizes: N=4 T=6
# input: at = [2, -1, 0, 99, 3, -7]
# input: keep = [1, 0, 1, 0, 1, 0]
# input: far = 50
# expect: result0 = [x[2], 0, x[0], 0, x[3], 0]
# expect: result1 = [x[2], 0, x[0], 0, x[3], 0]
# expect: result2 = np.ones(T)
# expect: result3 = [x[0], x[1], x[2], 0, 0, 0]
fn guarded(x: Tensor<f32, [N]>, at: Tensor<i32, [T]>, keep: Tensor<i32, [T]>, far: i32) {
  var a: Tensor<f32, [T]>
  var b: Tensor<f32, [T]>
  var c: Tensor<f32, [T]>
  var d: Tensor<f32, [T]>
  a[t] = if keep[t] != 0 { x[at[t]] } else { 0 }
  b[t] = if at[t] >= 0 && at[t] < N { x[at[t]] } else { 0 }
  c[t] = if far < 0 { sum(x[0:far]) + x[far] } else { 1 }
  d[t in 0..T] = if t < 3 { x[t] } else { 0 }
  return (a, b, c, d)
}
