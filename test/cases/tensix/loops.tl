# A loop with two accumulators is two sums, a tile's own matmul feeds another, and a short loop
# that carries a tensor is unrolled.
# targets: tensix
# sizes: M=70 K=600 N=40
# input: x = rng.normal(size=(M, K)) / 25; w = rng.normal(size=(2, N, N)) / 6
# expect: result = np.tanh(np.tanh((silu(x @ u) * (x @ v)) @ w[1] @ w[0]) @ w[1])
# stats tensix: launches <= 5
fn layers(x: Tensor<bf16, [M, K]>, u: Tensor<bf16, [K, N]>, v: Tensor<bf16, [K, N]>,
          w: Tensor<bf16, [2, N, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  parallel for m in 0..M by 64 {
    var gate: Tensor<f32, [m, N]>
    var up: Tensor<f32, [m, N]>
    for k in 0..K by 16 {
      gate += x[m, k] @ u[k, :]
      up += x[m, k] @ v[k, :]
    }
    y[m, :] = (silu(gate) * up) @ w[1]
  }
  for layer in 0..2 {
    y = tanh(y @ w[layer])
  }
  return y
}
