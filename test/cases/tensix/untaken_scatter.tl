# Both sides of an `if` run. On the one that is not taken, these writes would meet at the edge.
# targets: tensix
# input: n = 100
# expect: y = y
fn guarded(y: ref Tensor<f32, [8]>, n: i64) {
  if n <= 1 {
    parallel for i in 0..4 { y[n + 2 * i] = 1 }
  }
}
