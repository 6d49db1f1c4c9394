# The range differs from element to element, and the algebra knows no bound for it.
# targets: tensix
# expect: result = np.array([x[:i % -3 + 4].sum(axis=0) for i in range(40)])
fn ragged(x: Tensor<f32, [4, 40]>) -> Tensor<f32, [40, 40]> {
  var y: Tensor<f32, [40, 40]>
  y[i, j] = sum(k in 0..i % -3 + 4) if k < 4 { x[k, j] } else { 0 }
  return y
}
