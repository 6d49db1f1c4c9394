# Weights that are rounded after the division cannot be rescaled, so whole rows are kept.
# targets: ref cpu c
# sizes: S=4 T=260 D=6
# expect: result = rounded(softmax(q @ k.T), "bf16") @ v
# tolerance: 300
# explains: group-products
# after stream: lacks (for
fn attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [T, D]>, v: Tensor<f32, [T, D]>)
    -> Tensor<f32, [S, D]> {
  return (softmax(q @ transpose(k)) as bf16) @ v
}
