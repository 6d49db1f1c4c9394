# Each matmul is a launch, and scratch is used again once its value is dead.
# targets: ref tensix
# flags tensix: --cores 3x2 --skip group
# sizes: M=70 D=50
# input: w = rng.normal(size=(D, D)) / 7
# expect: result = np.tanh(rounded(relu(x @ w), "bf16") @ w) @ w @ w @ w
# stats tensix: launches == 5 and cores == 6 and scratch_bytes <= 6 * (2048 + 2 * 4096)
fn chain(x: Tensor<bf16, [M, D]>, w: Tensor<bf16, [D, D]>) -> Tensor<f32, [M, D]> {
  const hidden = relu(x @ w) as bf16
  return tanh(hidden @ w) @ w @ w @ w
}
