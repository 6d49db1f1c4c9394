# sizes: B=2 M=3 N=37 K=5 | B=1 M=3 N=14 K=14 | B=1 M=1 N=1 K=1 | B=2 M=2 N=0 K=0 | B=0 M=2 N=8 K=8
# targets: ref cpu c
# input: x = rng.integers(-5, 5, (B, M, N)) * 0.5; x[x == 2] = np.nan
# input: n = rng.integers(-100, 100, N)
# expect: result0, result1 = np.sort(x), np.argsort(x, kind="stable")
# expect: result3 = np.argsort(-np.nan_to_num(x, nan=9), kind="stable")[..., :K]
# expect: result2 = np.take_along_axis(x, result3, -1)
# expect: result4, result5 = np.sort(n), np.sort(n > 0)
fn order(x: Tensor<f32, [B, M, N]>, n: Tensor<i8, [N]>, unused: Tensor<f32, [K]>) {
  const (values, positions) = top_k(x, K)
  return (sort(x), argsort(x), values, positions, sort(n), sort(n > 0))
}
