# Each form of a product, with the right operand either way round: one row, a few, a small batch,
# few columns, and rows that are sooner turned than the matrix is.
# sizes: B=1 M=5 K=130 N=70 | B=1 M=1 K=70 N=9 | B=3 M=16 K=16 N=16 | B=2 M=7 K=5 N=3
# sizes: B=1 M=100 K=300 N=21 | B=1 M=31 K=700 N=300 | B=2 M=64 K=33 N=130 | B=2 M=3 K=0 N=3
# sizes: B=1 M=20 K=600 N=520 | B=1 M=70 K=130 N=128
# expect: result0 = x @ w + 1; result1 = x @ t.swapaxes(1, 2) * 2
# targets: cpu c
fn forms(x: Tensor<f32, [B, M, K]>, w: Tensor<f32, [B, K, N]>, t: Tensor<f32, [B, N, K]>)
    -> (Tensor<f32, [B, M, N]>, Tensor<f32, [B, M, N]>) {
  return (x @ w + 1, x @ transpose(t) * 2)
}
