type T = f32

fn attention(q: Tensor<T, [H, S, D]>, k: Tensor<T, [H, S, D]>, v: Tensor<T, [H, S, D]>)
    -> Tensor<T, [H, S, D]> {
  return softmax(q @ transpose(k) * rsqrt(D)) @ v
}
