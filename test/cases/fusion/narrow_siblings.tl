# Narrow products of one large operand share a loop over its rows.
# targets: cpu c
# sizes: K=700
# flags: -D K=700
# explains: group-siblings
# expect: result0, result1 = x @ a, x @ b
fn project(x: Tensor<f32, [800, K]>, a: Tensor<f32, [K, 8]>, b: Tensor<f32, [K, 5]>)
    -> (Tensor<f32, [800, 8]>, Tensor<f32, [800, 5]>) {
  return (x @ a, x @ b)
}
