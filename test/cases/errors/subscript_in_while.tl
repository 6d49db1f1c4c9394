# targets: ref cpu c
# input: x = [1, 1, 1]
fn f(x: Tensor<f32, [3]>) -> i64 {
  var i = 0
  while i <= 3 && x[i] > 0 { i += 1 }  # error: index 3
  return i
}
