struct Stack { items: Tensor<f32, [L]>, count: i32 }
extern fn cbrt(a0: f64) -> f64

fn gcd(first: i64, second: i64) -> i64 {
  var a = first
  var b = second
  # control.tl:8
  while b != 0 {
    const next_b = a % b
    a = b
    b = next_b
  }
  return a
}

fn gather(x: Tensor<f32, [N]>, stack: ref Stack, limit: f32 = 0.5) {
  assert(limit > 0.0, "a \"limit\" is positive")
  # control.tl:19
  for i in 0..N {
    if x[i] < 0.0 { continue }
    if x[i] > limit { break }
    stack.items[stack.count] = x[i]
    stack.count += 1
  }
}

fn report(name: string, volume: f64) {
  assert(volume >= 0.0, name + " is negative")
  const cbrt = cbrt(volume)
  print(name + ": " + str(cbrt))
}
