# NaN on either side, or anywhere in a reduction; and of two zeros, the first, which 1 / x shows.
# input: edges = [0.0, -0.0, 0.5, -2, np.inf, -np.inf, np.nan]
# input: a = np.repeat(edges, 7); b = np.tile(edges, 7); rows = np.where(np.eye(38, 37), np.nan, np.arange(37))
# expect: high = lambda p, q: np.where(p == q, p, np.maximum(p, q)); low = lambda p, q: -high(-p, -q)
# expect: result0 = result1 = 1 / np.stack([high(a, b), low(a, b), high(a, 0.0), high(0.0, a), low(0.5, a), a + np.nan])
# expect: result2 = rows.max(axis=1); result3 = rows.min(axis=1)
# tolerance: 0
# targets: ref cpu c
fn reciprocals(a, b, T) {
  var y: Tensor<T, [6, len(a)]>
  y[0] = max(a, b)
  y[1] = min(a, b)
  y[2] = max(a, 0)
  y[3] = max(0, a)
  y[4] = min(0.5, a)
  y[5] = min(a, nan)
  return 1 / y
}

fn extrema(a: Tensor<f32, [N]>, b: Tensor<f32, [N]>, rows: Tensor<f32, [M, K]>)
    -> (Tensor<f32, [6, N]>, Tensor<f64, [6, N]>, Tensor<f32, [M]>, Tensor<f32, [M]>) {
  return (reciprocals(a, b, f32), reciprocals(a as f64, b as f64, f64), max(rows, axis=1), min(rows, axis=1))
}
