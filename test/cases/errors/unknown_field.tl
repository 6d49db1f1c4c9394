struct Walk { value: i64, steps: i32 }
fn f(start: i64) -> i32 {
  const walk = Walk(value=start, steps=0)
  return walk.stpes  # error: did you mean 'steps'
}
