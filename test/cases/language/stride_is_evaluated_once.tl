# targets: ref
# expect: result0 = 1; result1 = 2
fn two(calls: ref i64) {
  calls += 1
  return 2
}

fn f() {
  var calls = 0
  const x = iota(8)
  const total = sum(i in 0..1, j) x[i * two(calls) + j]
  return (total, calls)
}
