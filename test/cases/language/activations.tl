# sizes: N=70
# expect: result = relu(x) + sigmoid(x) + silu(x) + gelu(x) + np.logaddexp(0, x) + np.clip(x, -0.5, 1)
fn activations(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return relu(x) + sigmoid(x) + silu(x) + gelu(x) + softplus(x) + clamp(x, -0.5, 1)
}
