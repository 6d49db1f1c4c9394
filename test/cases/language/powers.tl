# targets: ref cpu c
# input: x, n = [0.5, 2, 3], [-3, 0, 5]
# expect: result0 = x**3 + x**0.5 + x**-2 + 2**x
# expect: result1 = n**5 + 1
# expect: result2 = n**2.0
fn powers(x: Tensor<f32, [3]>, n: Tensor<i32, [3]>) {
  return (x ** 3 + x ** 0.5 + x ** -2 + 2 ** x, n ** 5 + n ** 0, pow(n, 2))
}
