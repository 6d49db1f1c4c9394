# sizes: M=37 K=300 N=41 | M=1 K=7 N=70
# expect: result = gelu(np.tanh(x) @ (w * scale) + b)
# after fuse: 1 times (map
# dumps
fn layer(x: Tensor<bf16, [M, K]>, w: Tensor<f16, [K, N]>, scale: Tensor<f32, [N]>, b: Tensor<f32, [N]>)
    -> Tensor<f32, [M, N]> {
  return gelu(tanh(x) @ (w * scale) + b)
}
