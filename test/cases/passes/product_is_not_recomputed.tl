# The hidden layer is read once for each column of the result, so it is stored.
# sizes: M=9 K=20 H=33 N=17
# expect: result = relu(x @ u) @ v
# after fuse: 2 times (map
fn mlp(x: Tensor<f32, [M, K]>, u: Tensor<f32, [K, H]>, v: Tensor<f32, [H, N]>) -> Tensor<f32, [M, N]> {
  return relu(x @ u) @ v
}
