# input: n = 1
fn f(n: i64) -> Tensor<f32, [_]> {
  for i in 0..3 {  # error: print
    print(i)
    if i == n { return ones([i]) }
  }
  return ones([1])
}
