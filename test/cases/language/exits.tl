# targets: ref cpu c
# sizes: R=3 C=4
# input: m = np.arange(12).reshape(3, 4)
# expect: result0 = [12, -1, 15, 36, 6, 111, 5, 3, 12, 2]
# expect: result1 = m[1]
# expect: result2 = -m[0]
# expect: result3 = [0, 2.5, -1]
# expect: m = np.where(m < 6, m + 1, m)
fn find(m: Tensor<i32, [R, C]>, wanted: i32) -> i64 {
  for r in 0..R {
    for c in 0..C {
      if m[r, c] == wanted { return r * 10 + c }
    }
  }
  return -1
}

fn sum_before(m: Tensor<i32, [R, C]>, last: i32) -> i32 {
  var total: i32 = 0
  for r in 0..R, c in 0..C {
    if m[r, c] == last { break }
    total += m[r, c]
  }
  return total
}

fn sum_odd(m: Tensor<i32, [R, C]>) -> i32 {
  var total: i32 = 0
  for r in 0..R, c in 0..C {
    if r >= 0 {
      if m[r, c] % 2 == 0 { continue }
    }
    total += m[r, c]
  }
  return total
}

fn gcd(first: i64, second: i64) -> i64 {
  var a = first
  var b = second
  while b != 0 {
    const rest = a % b
    a = b
    b = rest
  }
  return a
}

fn collatz(start: i64) -> i64 {
  var n = start
  var steps = 0
  while true {
    if n == 1 { return steps }
    n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }
    steps += 1
  }
}

fn count_small(x: Tensor<i32, [N]>, limit: i32) -> i64 {
  var i = 0
  while i < N && x[i] < limit { i += 1 }
  return i
}

fn inner_break(m: Tensor<i32, [R, C]>) -> i64 {
  var count = 0
  for r in 0..R {
    for c in 0..C {
      if c > 0 { break }
      count += 1
    }
  }
  return count
}

fn exits_in_values(x: Tensor<i32, [N]>) -> i64 {
  var total = 0
  for i in 0..N {
    const v = if x[i] == 4 { continue } else { x[i] }
    total += if v == 7 { break } else { v + 1 }
  }
  return total - 1
}

fn first_row_over(m: Tensor<i32, [R, C]>, limit: i32) -> Tensor<i32, [C]> {
  for r in 0..R {
    if sum(m[r]) > limit { return m[r] }
  }
  return -m[0]
}

fn shape(x) {
  if x < 0 {
    if x < -5 { return -1 }
    return 0
  }
  return x * 2.5
}

fn bump_below(m: ref Tensor<i32, [R, C]>, limit: i32) {
  for r in 0..R, c in 0..C {
    if m[r, c] >= limit { return }
    m[r, c] += 1
  }
}

fn exits(m: ref Tensor<i32, [R, C]>) -> (Tensor<i64, [10]>, Tensor<i32, [C]>, Tensor<i32, [C]>, Tensor<f32, [3]>) {
  const found = [find(m, 6), find(m, 50), sum_before(m, 6), sum_odd(m), gcd(m[1, 2] * 3, 48),
                 collatz(m[0, 3] * 9), count_small(m[1], 100) + 1, inner_break(m),
                 exits_in_values(m[1]), count_small(m[0], 2)]
  const over = first_row_over(m, 10)
  const none = first_row_over(m, 1000)
  const shaped = [shape(m[0, 0] - 1.0), shape(m[0, 1] * 1.0), shape(m[0, 0] - 9.0)]
  bump_below(m, 6)
  return (found, over, none, shaped)
}
