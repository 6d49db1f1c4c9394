# sizes: N=4
fn a(v) { return v + 1 }; fn b(v) { return a(a(a(a(a(a(v)))))) }; fn c(v) { return b(b(b(b(b(b(v)))))) }; fn d(v) { return c(c(c(c(c(c(v)))))) }; fn e(v) { return d(d(d(d(d(d(v)))))) }; fn g(v) { return e(e(e(e(e(e(v)))))) }; fn k(v) { return g(g(g(g(g(g(v)))))) }; fn h(v) { return k(k(k(k(v)))) }  # error: inlined
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return h(x)
}
