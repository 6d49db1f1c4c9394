# The formula becomes one loop over blocks of keys, which ends at the diagonal.
# targets: ref cpu c
# sizes: H=1 S=520 D=16 | H=2 S=129 D=9 | H=2 S=0 D=4
# expect: score = np.where(np.tri(S) > 0, q @ transpose(k) / D**0.5, -np.inf)
# expect: result = softmax(score) @ v if S else v
# explains: stream-maximum skip-range
# stats cpu: scratch_bytes < S * S * 2
# dumps
fn attention(q: Tensor<f32, [H, S, D]>, k: Tensor<f32, [H, S, D]>, v: Tensor<f32, [H, S, D]>)
    -> Tensor<f32, [H, S, D]> {
  return softmax(where(iota(S) <= iota(S)[:, new], q @ transpose(k) * rsqrt(D), -inf)) @ v
}
