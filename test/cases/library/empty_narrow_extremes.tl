# sizes: N=0 | N=5
# targets: ref cpu c
# expect: result0, result1 = u.max(initial=0), u.min(initial=255)
# expect: result2, result3 = s.max(initial=-128), s.min(initial=127)
# expect: result4, result5 = (s > 0).max(initial=False), (s > 0).min(initial=True)
fn extremes(u: Tensor<u8, [N]>, s: Tensor<i8, [N]>) -> (f64, f64, i8, i8, i64, i64) {
  return (max(u), min(i) u[i], max(i) s[i], min(s), max(s > 0), min(s > 0))
}
