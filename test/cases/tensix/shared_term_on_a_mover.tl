# A mover does this work in a block of one row. Printed as source, the term that it uses twice gets
# a name, which must not be a view of that block.
# targets: tensix
# input: x = rng.integers(-4, 4, (2, 15))
# expect: p = np.exp(x) / np.exp(x).sum(axis=1, keepdims=True); y = np.logaddexp(0, x % 3 * p)
# expect: result0 = y + p; result1 = y.max(axis=1)
fn gated(x: Tensor<f16, [2, 15]>) -> (Tensor<f32, [2, 15]>, Tensor<f32, [2]>) {
  const p = softmax(x)
  const y = softplus((x % 3) as f8e4m3 * p)
  return (y + p, max(y, axis=1))
}
