# A mask that is written over the scores, by a range or by a loop, is a mask like any other.
# targets: ref cpu c
# sizes: S=140 D=6 | S=1 D=2
# expect: result0 = softmax(np.where(np.tri(S) > 0, q @ k.T, -np.inf)) @ v
# expect: result1 = softmax(np.where(np.tri(S).T > 0, k @ q.T, -np.inf)) @ v
# explains: stream-maximum skip-range
# after stream: 2 times (for
fn attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [S, D]>, v: Tensor<f32, [S, D]>)
    -> (Tensor<f32, [S, D]>, Tensor<f32, [S, D]>) {
  var past = q @ transpose(k)
  past[i, j in i + 1..S] = -inf
  var future = k @ transpose(q)
  for i in 0..S, j in 0..S {
    if j < i { future[i, j] = -inf }
  }
  return (softmax(past) @ v, softmax(future) @ v)
}
