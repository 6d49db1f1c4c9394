# sizes: M=19 K=270 N=50 | M=1 K=45 N=23 | M=8 K=8 N=16
# expect: result0 = x @ w.T; result1 = (t.T @ w.T).T
# targets: ref cpu c
# dumps
fn both(x: Tensor<f32, [M, K]>, t: Tensor<f32, [K, M]>, w: Tensor<bf16, [N, K]>)
    -> (Tensor<f32, [M, N]>, Tensor<f32, [N, M]>) {
  return (x @ transpose(w), transpose(transpose(t) @ transpose(w)))
}
