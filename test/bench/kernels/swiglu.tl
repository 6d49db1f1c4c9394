type T = f32

fn swiglu(x: Tensor<T, [S, D]>, w_gate: Tensor<T, [D, F]>, w_up: Tensor<T, [D, F]>,
          w_down: Tensor<T, [F, D]>) -> Tensor<T, [S, D]> {
  return (silu(x @ w_gate) * (x @ w_up)) @ w_down
}
