# targets: ref cpu c
# expect: result0, result1 = [np.inf, -np.inf, np.nan, 448], [1.5, np.inf]
fn overflow() -> (Tensor<f32, [4]>, Tensor<f32, [2]>) {
  return ([70000 as f16, -1e6 as f8e5m2, 500 as f8e4m3, 450 as f8e4m3], [1.5, 1e6] as f16)
}
