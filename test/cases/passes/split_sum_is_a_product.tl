# Each part's range depends on the part, which is a batch axis of the product.
# targets: ref cpu c
# sizes: M=9 K=1100 N=17
# expect: result = a @ b
# after pack: has %panels
fn matmul(a: Tensor<f32, [M, K]>, b: Tensor<f32, [K, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  parallel for k in 0..K by 512 { y += a[:, k] @ b[k, :] }
  return y
}
