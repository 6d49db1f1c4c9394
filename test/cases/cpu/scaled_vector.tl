# The vector of a matrix-vector product is computed once, though a scale follows the matrix and its
# length comes from data.
# sizes: N=37 K=50
# input: length, scale = np.array([41]), 0.5
# expect: result = w[:, :41] @ np.tanh(x[:41]) * scale
# after pack: has %vector_
# targets: cpu
fn product(x: Tensor<f32, [K]>, w: Tensor<f32, [N, K]>, scale: f32, length: Tensor<i64, [1]>)
    -> Tensor<f32, [N]> {
  const count = length[0]
  var y: Tensor<f32, [N]>
  y[n] = sum(k in 0..count) tanh(x[k]) * w[n, k] * scale
  return y
}
