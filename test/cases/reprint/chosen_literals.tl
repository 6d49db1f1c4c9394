# targets: ref cpu c
# input: n, d = 3, 1
# expect: result0, result1 = 6_000_000_000, np.float32(0.1)
fn chosen(n: i32, d: f64) -> (i64, f64) {
  const count = if n > 0 { 1 } else { 2 }
  return (count * n * 2_000_000_000, d * where(n > 0, 0.1, 0.2))
}
