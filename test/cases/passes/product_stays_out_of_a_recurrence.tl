# Inlined, the product would be done a row at a time.
# sizes: T=9 K=21 N=17
# targets: ref cpu c
# expect: result = np.zeros(N)
# expect: for row in x @ w: result = np.tanh(row + 0.5 * result)
# after pack: has %panels
fn recur(x: Tensor<f32, [T, K]>, w: Tensor<f32, [K, N]>) -> Tensor<f32, [N]> {
  const inputs = x @ w
  var h: Tensor<f32, [N]>
  for t in 0..T { h = tanh(inputs[t] + 0.5 * h) }
  return h
}
