type T = f32

fn swiglu(x: Tensor<T, [S, D]>, w_gate: Tensor<T, [D, F]>, w_up: Tensor<T, [D, F]>,
          w_down: Tensor<T, [F, D]>) -> Tensor<T, [S, D]> {
  var y: Tensor<T, [S, D]>
  parallel for s in 0..S by 64 {
    var total: Tensor<f32, [s, D]>
    for f in 0..F by 128 { total += (silu(x[s] @ w_gate[:, f]) * (x[s] @ w_up[:, f])) @ w_down[f] }
    y[s] = total
  }
  return y
}
