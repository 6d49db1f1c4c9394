type T = f32

fn mlp(x: Tensor<T, [S, D]>, w_up: Tensor<T, [D, F]>, bias_up: Tensor<T, [F]>,
       w_down: Tensor<T, [F, D]>, bias_down: Tensor<T, [D]>) -> Tensor<T, [S, D]> {
  return gelu(x @ w_up + bias_up) @ w_down + bias_down
}
