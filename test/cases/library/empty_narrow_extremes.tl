# sizes: N=0 | N=5
# targets: ref cpu c
# expect: result0, result1 = u.max(initial=0), u.min(initial=255)
# expect: result2, result3 = s.max(initial=-128), s.min(initial=127)
fn extremes(u: Tensor<u8, [N]>, s: Tensor<i8, [N]>) -> (f64, f64, i8, i8) {
  return (max(u), min(i) u[i], max(i) s[i], min(s))
}
