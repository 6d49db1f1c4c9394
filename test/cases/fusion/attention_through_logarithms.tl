# exp(log_softmax(x)), with a sink in the maximum, streams as softmax does.
# targets: ref cpu c
# sizes: H=2 S=4 T=270 D=6
# expect: result0 = softmax(q @ transpose(k)) @ v
# expect: both = np.concatenate([-q @ transpose(k), np.full((H, S, 1), 3.0)], -1)
# expect: result1 = softmax(both)[..., :-1] @ v
# explains: stream-maximum
# after stream: 2 times (for
fn attention(q: Tensor<f32, [H, S, D]>, k: Tensor<f32, [H, T, D]>, v: Tensor<f32, [H, T, D]>)
    -> (Tensor<f32, [H, S, D]>, Tensor<f32, [H, S, D]>) {
  const score = -q @ transpose(k)
  const top = max(max(score, axis=-1, keepdims=true), 3)
  const weight = exp(score - top)
  const total = sum(weight, axis=-1, keepdims=true) + exp(3 - top)
  return (exp(log_softmax(q @ transpose(k))) @ v, weight @ v / total)
}
