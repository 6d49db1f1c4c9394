# The product of the sizes wraps to 0.
# input: n = 2**32
# targets: cpu c
fn corner(n: i64) -> f32 {
  var t: Tensor<f32, [n, n]>  # error: memory
  for i in 1..n { t[i, i] = t[i - 1, 0] + 1 }
  return sum(t)
}
