# Batches, vectors on either side, a batch of matrix-vector products, and a dot product.
# targets: ref tensix
# sizes: B=3 M=35 K=41 N=33
# expect: result0 = a @ b; result1 = a[1] @ v; result2 = v @ b
# expect: result3 = np.einsum("bmk,bk->bm", a, u); result4 = v @ v
fn shapes(a: Tensor<bf16, [B, M, K]>, b: Tensor<f16, [B, K, N]>, v: Tensor<f32, [K]>, u: Tensor<f32, [B, K]>)
    -> (Tensor<f32, [B, M, N]>, Tensor<f32, [M]>, Tensor<f32, [B, N]>, Tensor<f32, [B, M]>, f32) {
  var each: Tensor<f32, [B, M]>
  each[i, m] = sum(k) a[i, m, k] * u[i, k]
  return (a @ b, a[1] @ v, v @ b, each, v @ v)
}
