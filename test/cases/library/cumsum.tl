# sizes: B=2 M=3 N=19 | B=1 M=1 N=1 | B=2 M=0 N=3
# targets: ref cpu c
# expect: result0, result1, result2 = x.cumsum(0), x.cumsum(1), x.cumsum(2)
# expect: result3, result4 = x.cumsum(), (x > 0).cumsum(-1)
fn running(x: Tensor<bf16, [B, M, N]>) {
  return (cumsum(x, axis=0), cumsum(x, 1), cumsum(x, axis=2), cumsum(x), cumsum(x > 0, axis=-1))
}
