# Arithmetic on a parameter wraps, in a subscript, a comparison and a loop alike.
# targets: ref cpu
# input: seed = 5
# input: n = 1 << 62
# expect: result0 = 8; result1 = False; result2 = [0, 1]
fn f(seed: i64, n: i64) {
  var y: Tensor<i64, [2]>
  for i in 0..2 { y[i] = n * 4 / 4 + i }
  return (iota(10)[seed * 6364136223846793010 % 10], n * 4 / 4 == n, y)
}
