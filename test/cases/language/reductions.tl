# targets: ref cpu c
# sizes: M=3 N=7
# expect: result0 = x.sum()
# expect: result1 = x.prod(0) + x.min(0)
# expect: result2 = x.max(-1, keepdims=True) + x.mean(1, keepdims=True) + x.mean()
# expect: result3 = (x > 1).any(1) + 2 * (x > -1).all(1)
# expect: result4 = [0, -np.inf, 1]
# expect: result5 = (x > 0).sum()
fn reductions(x: Tensor<f32, [M, N]>) {
  const none = x[0, 0:0]
  return (sum(x), prod(x, axis=0) + min(x, axis=0),
          max(x, axis=-1, keepdims=true) + mean(x, 1, true) + mean(x),
          any(x > 1, axis=1) + 2 * all(x > -1, axis=1), [sum(none), max(none), prod(none)],
          sum(x > 0))
}
