# The maximum of tiny values loses its last bits, and a program may pack keys as argmax does.
# targets: tensix
# input: x = [1.2345678e-36, 3.3333333e-36, -2e-36]
# expect: result0 = 1
# expect: result1 = 106
fn positions(x: Tensor<f32, [3]>) -> (i64, i64) {
  return (argmax(x), min(((x > 0) as i64 << 32) | (iota(3) * 3 + 100)) & 4294967295)
}
