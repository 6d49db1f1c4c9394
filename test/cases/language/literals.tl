# A literal takes the type that its context asks for.
# targets: ref cpu c
# sizes: N=4
# input: n = [-7, 0, 3, 2**31 - 1]
# expect: result0 = x / 2 + 0.5**0.5 + 8
# expect: result1 = [-7, 0, 3, 2**31 - 1]
# expect: result2 = d * 0.1
# expect: result3 = n * 0.5
# expect: result4 = [44, -128, 3, -4, 1, 0]
fn literals(x: Tensor<f32, [N]>, n: Tensor<i32, [N]>, d: Tensor<f64, [N]>) {
  const lowest: i8 = -128
  const half = 1 / 2
  return (x * (1 / 2) + sqrt(1 / 2) + (1 << 7 / 2), n + 1 / 2, d * 0.1, n * 0.5,
          [300 as u8, lowest, 3.9 as i32, -7 / 2, -7 % 2, half])
}
