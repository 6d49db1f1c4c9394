type T = f32

fn causal(q: Tensor<T, [H, S, D]>, k: Tensor<T, [H, S, D]>, v: Tensor<T, [H, S, D]>)
    -> Tensor<T, [H, S, D]> {
  const score = q @ transpose(k) * rsqrt(D)
  return softmax(where(iota(S) <= iota(S)[:, new], score, -inf)) @ v
}
