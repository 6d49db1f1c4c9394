# A negative base has a power when it, or the exponent, is infinite.
# targets: tensix
# flags tensix: --metalium 0.59
# input: a = np.array([-np.inf, -2, -1, -0.5, 0, 0.5, 1, 2, np.inf, np.nan])
# input: b = np.array([-np.inf, -3, -2, -0.5, 0, 0.5, 2, 3, np.inf, np.nan])
# expect: result = a[:, None] ** b
fn powers(a: Tensor<f32, [10]>, b: Tensor<f32, [10]>) -> Tensor<f32, [10, 10]> {
  return a[:, new] ** b
}
