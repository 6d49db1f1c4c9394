# The reader computes what depends only on indices and integer parameters.
# targets: ref tensix
# sizes: A=3 B=2 M=35 N=34
# input: shift = -3; flip = "true"
# expect: i, j = np.indices((M, N))
# expect: result = np.where(j <= i + shift, x.transpose(1, 0, 3, 2), (i - j) // 4 % 5) + np.diagonal(x[0, 0])[None, :N]
fn causal(x: Tensor<f32, [A, B, N, M]>, shift: i32, flip: bool) -> Tensor<f32, [B, A, M, N]> {
  var y: Tensor<f32, [B, A, M, N]>
  y[b, a, i, j in 0..N] = where(j <= i + shift && flip, x[a, b, j, i], ((i - j) / 4 % 5) as f32) + x[0, 0, 0:N, 0:N][j, j]
  return y
}
