type T = f32

fn layer_norm(x: Tensor<T, [M, N]>, gain: Tensor<T, [N]>, bias: Tensor<T, [N]>)
    -> Tensor<T, [M, N]> {
  return layernorm(x, gain, bias)
}
