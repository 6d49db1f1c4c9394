# All pairs of awkward values. A choice must not let the other side's NaN or infinity through.
# targets: tensix
# flags tensix: --metalium 0.59
# input: a = np.array([-np.inf, -2, -0.0, 0, 1e-20, 1.5, 1.5000001, 3e38, np.inf, np.nan]); b = a
# expect: x = a[:, None]; result0 = np.where(x < b, np.where(b > 1, 0, x), np.maximum(b, 1))
# expect: result1 = x > b
# tolerance: 0
fn choose(a: Tensor<f32, [10]>, b: Tensor<f32, [10]>)
    -> (Tensor<f32, [10, 10]>, Tensor<bool, [10, 10]>) {
  const x = a[:, new]
  return (where(x < b, where(b > 1, 0, x), max(b, 1)), x > b)
}
