fn attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [S, D]>, v: Tensor<f32, [S, D]>)
    -> Tensor<f32, [S, D]> {
  return softmax(q @ transpose(k) * rsqrt(D)) @ v
}

fn causal_attention(q: Tensor<f32, [S, D]>, k: Tensor<f32, [S, D]>, v: Tensor<f32, [S, D]>)
    -> Tensor<f32, [S, D]> {
  return softmax(where(iota(S) <= iota(S)[:, new], q @ transpose(k) * rsqrt(D), -inf)) @ v
}

fn mlp(x: Tensor<f32, [S, D]>, up: Tensor<f32, [D, F]>, down: Tensor<f32, [F, D]>)
    -> Tensor<f32, [S, D]> {
  return silu(x @ up) @ down
}

fn scaled_softmax(x: Tensor<f32, [R, C]>, scale: Tensor<f32, [C]>, bias: Tensor<f32, [C]>)
    -> Tensor<f32, [R, C]> {
  return softmax(x * scale + bias)
}

fn normalise(x: Tensor<f32, [R, C]>, weight: Tensor<f32, [C]>, bias: Tensor<f32, [C]>)
    -> Tensor<f32, [R, C]> {
  return layernorm(x, weight, bias)
}
