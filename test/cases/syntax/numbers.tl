# targets: ref cpu c
# expect: result0 = [255, 1000, 10, -2**63, 0xABCD]
# expect: result1 = [1.5, 1, 0.5, 1e-5, 250, 1024.5, np.pi, -np.inf]
fn numbers() -> (Tensor<i64, [5]>, Tensor<f64, [8]>) {
  return ([0xff, 1_000, 010, -9223372036854775808, 0XAb_cD],
          [1.5, 1., .5, 1e-5, 2.5E+2, 1_024.5, pi, -inf])
}
