# What is rounded between two products is stored as it is rounded, and widened where it is read.
# targets: ref cpu
# input: x, w = rng.integers(-2, 3, (40, 32)), rng.integers(-2, 3, (32, 48))
# expect: result = transpose(x @ w) @ np.maximum(x @ w, 0)
# after fuse: 2 times (cast bf16
# after fuse: lacks (cast f32 (cast bf16
fn chain(x: Tensor<bf16, [40, 32]>, w: Tensor<bf16, [32, 48]>) -> Tensor<f32, [48, 48]> {
  const rounded = (x @ w) as bf16
  return transpose(rounded) @ (relu(x @ w) as bf16)
}
