# A function that needs statements can still be called for each index.
# targets: ref cpu c
# sizes: N=5 D=3 | N=0 D=2
# input: n = np.array([5, 0, 3, 1, 4][:N])
# expect: factorial = np.array([120, 1, 6, 1, 24][:N])
# expect: result0 = factorial
# expect: result1 = factorial.sum()
# expect: result2 = np.cumsum(m, 1)
# expect: result3 = np.arange(1, N + 1) * 10 + n
# expect: result4 = N
# expect: result5 = np.array([120, 1, 6, 1, 24][:N])[::-1]
# expect: result6 = [2, 1]
# expect: result7 = (m * factorial[:, None]).sum(0)
# expect: result8 = [sum([1, 1, 2, 6, 24][:k]) for k in n]
fn factorial(n: i64) -> i64 {
  var product = 1
  var k = n
  while k > 1 {
    product *= k
    k -= 1
  }
  return product
}

fn running(x: Tensor<f32, [D]>) -> Tensor<f32, [D]> {
  var y = x
  for d in 1..D { y[d] += y[d - 1] }
  return y
}

fn tick(counter: ref i64) -> i64 {
  counter += 1
  return counter
}

fn per_element(n: Tensor<i64, [N]>, m: Tensor<f32, [N, D]>) {
  var each: Tensor<i64, [N]>
  each[i] = factorial(n[i])
  var sums: Tensor<f32, [N, D]>
  sums[i, d] = running(m[i])[d]
  var counter = 0
  var stamped: Tensor<i64, [N]>
  stamped[i] = tick(counter) * 10 + n[i]
  var turned = n
  turned[i] = factorial(turned[N - 1 - i])
  const few = [2, 1, 3, 3]
  const places = [argmax(i) factorial(few[i]), argmin(i in 1..4) factorial(few[i])]
  var nested: Tensor<i64, [N]>
  for turn in 0..2 {
    if turn < len(n) { nested[i] = sum(k in 0..n[i]) factorial(k) }
  }
  return (each, sum(i) factorial(n[i]), sums, stamped, counter, turned, places,
          sum(i) m[i] * factorial(n[i]), nested)
}
