# Two sums share an accumulator; it then waits in a buffer while the third one's panel is made.
# targets: ref tensix
# sizes: M=34 K=40 N=35
# expect: result = silu(x @ u + transpose(t) @ v) * (relu(x) @ v) + x.sum(axis=1, keepdims=True)
# stats tensix: launches <= 2
# dumps
fn gated(x: Tensor<bf16, [M, K]>, t: Tensor<f32, [K, M]>, u: Tensor<bf16, [K, N]>, v: Tensor<f32, [K, N]>)
    -> Tensor<f32, [M, N]> {
  return silu(x @ u + transpose(t) @ v) * (relu(x) @ v) + sum(x, axis=1, keepdims=true)
}
