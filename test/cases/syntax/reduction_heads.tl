# A head takes the product after it. Anything else named sum or max is a call.
# targets: ref cpu c
# sizes: N=7
# dumps
# expect: result0 = 2 * (x * x).sum() / 3 + 1
# expect: result1 = x.max() - x[0]
# expect: result2 = (-x).max()
# expect: result3 = -x[1:].sum()
# expect: result4 = x.sum() ** 2
# expect: result5 = x[:4].sum()
fn heads(x: Tensor<f32, [N]>) -> (f32, f32, f32, f32, f32, f32) {
  const four = 4
  var total = 0.0
  for k in 0..min(N, four) by 3 { total += sum(x[k]) }
  return (2 * sum(i) x[i] * x[i] / 3 + 1,
          max(x) -x[0],
          max(t) (-x[t]),
          sum(i in 1..N) -x[i],
          sum(i, j) x[i] * x[j],
          total)
}
