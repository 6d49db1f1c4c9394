# Unrolled, one turn's sum is inlined within the next one's.
# input: at = rng.integers(9, size=9)
# flags tensix: --skip simplify --skip fuse --skip orient
# expect: step = lambda y: y + w @ y[at] * 0.5
# expect: result = step(step(x))
# targets: ref tensix
fn f(x: Tensor<bf16, [9, 9]>, at: Tensor<i32, [9]>, w: Tensor<f32, [9, 9]>) {
  var y: Tensor<f32, [9, 9]> = x
  for turn in 0..2 {
    var rows: Tensor<f32, [9, 9]> = y * 1
    var mixed: Tensor<f32, [9, 9]>
    mixed[i, j] = sum(t) w[i, t] * rows[at[t], j]
    y += mixed * 0.5
  }
  return y
}
