# Stages are brought together past other statements, but never past what they need.
# targets: ref cpu c
# sizes: N=70 | N=1
# expect: top = x.max(1, keepdims=True)
# expect: result = np.exp(x - top) / top.T.sum() + (x - top).T + x.sum(1, keepdims=True)
# expect: x[0] = 0
fn mix(x: ref Tensor<f32, [N, N]>) -> Tensor<f32, [N, N]> {
  const top = max(x, axis=1, keepdims=true)
  const all_tops = sum(top)
  const total = sum(x, axis=1, keepdims=true)
  const y = exp(x - top) / all_tops + transpose(x - top)
  x[0] = 0
  return y + total
}
