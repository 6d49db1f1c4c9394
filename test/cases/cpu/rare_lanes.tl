# Huge angles and quotients among ordinary ones: in a store, nested, in a sum, and in a subscript.
# sizes: N=37
# input: x = np.where(np.arange(N) % 11 == 3, 1e20, 1) * rng.normal(size=N)
# expect: result0 = np.sin(np.cos(x) + np.mod(x, 0.75)) + np.sin(x); result1 = np.sum(np.cos(x) ** 2)
# expect: result2 = x[(np.abs(np.sin(x)) * 4).astype(int)]
# targets: ref cpu c
# dumps
fn rare(x: Tensor<f32, [N]>) -> (Tensor<f32, [N]>, f32, Tensor<f32, [N]>) {
  var picked: Tensor<f32, [N]>
  picked[i] = x[(abs(sin(x[i])) * 4) as i64]
  return (sin(cos(x) + x % 0.75) + sin(x), sum(cos(x) ** 2), picked)
}
