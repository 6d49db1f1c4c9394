# Metalium 0.81's own erfc is a fifth off at 2.6, and constant from 5 on.
# input: x = np.linspace(-9, 9, 1000); exact = [math.erfc(v) for v in np.float32(x).tolist()]
# input: limits = [-np.inf, -1e30, 1e30, np.inf]
# expect: result0 = np.zeros(1000); result1 = [2, 2, 0, 0]
# flags tensix: --metalium 0.81
# targets: ref tensix
fn f(x: Tensor<f32, [1000]>, exact: Tensor<f32, [1000]>, limits: Tensor<f32, [4]>) {
  return (where(abs(erfc(x) / exact - 1) < 1e-5, 0.0, 1.0), erfc(limits))
}
