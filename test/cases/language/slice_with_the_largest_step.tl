# targets: ref cpu c
# sizes: N=5 | N=0
# input: step = 2**63 - 1
# expect: result0 = x[:1]; result1 = x[:1]; result2 = x[::-1][:1]
fn f(x: Tensor<f32, [N]>, step: i64) {
  return (x[::step], x[::9223372036854775807], x[::-9223372036854775807])
}
