# x bounds t only where it is read.
# targets: tensix
# input: n = 9
# expect: result = sum(x[:t].sum() for t in range(5)) + sum(sum(range(t)) for t in range(n))
fn borrowed(x: Tensor<f32, [4]>, n: i64) -> f32 {
  var total = 0.0
  for t in 0..n {
    if t <= 4 { total += sum(x[0:t]) }
    total += sum(k in 0..t) k as f32
  }
  return total
}
