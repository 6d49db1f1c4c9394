# A streamed softmax, and a loop on one core whose scalar is written whole.
# targets: tensix
# expect: s = q @ k.T
# expect: result0 = np.exp(s - s.max(axis=1, keepdims=True)) @ v
# expect: result1 = np.argmax(np.append(np.cumsum(u) > 1, True))
fn first_past_one(u: Tensor<f32, [N]>) -> i64 {
  for i in 0..N { if sum(u[0:i + 1]) > 1 { return i } }
  return N
}

fn both(q: Tensor<bf16, [9, 2]>, k: Tensor<bf16, [8192, 2]>, v: Tensor<bf16, [8192, 2]>,
        u: Tensor<f32, [9]>) -> (Tensor<f32, [9, 2]>, i64) {
  const s = q @ transpose(k)
  return (exp(s - max(s, axis=1)[:, new]) @ v, first_past_one(u))
}
