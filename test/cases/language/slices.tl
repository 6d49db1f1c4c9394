# targets: ref cpu c
# sizes: M=5 N=8 | M=3 N=3
# input: step = 2
# expect: result0 = x[1:, :N - 1]
# expect: result1 = x[::2, 1::3]
# expect: result2 = x[::-1, 2:0:-1]
# expect: result3 = x[2, None, ::step]
# expect: result4 = x[1:][1][1:3]
# expect: result5 = x.T[1]
fn slices(x: Tensor<f32, [M, N]>, step: i32) {
  return (x[1:, :N - 1], x[::2, 1::3], x[::-1, 2:0:-1], x[2, new, ::step], x[1:][1][1:3],
          transpose(x)[1])
}
