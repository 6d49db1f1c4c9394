# An if-expression of literals takes the type that its context asks for.
# targets: ref cpu c
# input: yes = 1
# input: top = 2**31 - 1
# expect: result0 = 1
# expect: result1 = -2**31
# expect: result2 = 3
fn choices(yes: i32, top: i32) -> (bool, i64, f32) {
  const fine: f64 = if yes == 0 { 0.3 } else if yes == 1 { 0.1 } else { 0.2 }
  return (fine == 0.1, top + if yes > 0 { 1 } else { 2 }, 6 as f32 * if yes > 0 { 1 / 2 } else { 1 })
}
