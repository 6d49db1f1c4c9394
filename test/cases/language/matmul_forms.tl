# targets: ref cpu c
# sizes: B=2 M=3 K=5 N=4 | B=1 M=2 K=0 N=1
# expect: result0 = a @ w
# expect: result1 = a @ v
# expect: result2 = v @ w
# expect: result3 = v @ v
# expect: result4 = a[:, None] @ (w[None] * np.ones((3, 1, 1)))
fn forms(a: Tensor<f32, [B, M, K]>, w: Tensor<bf16, [K, N]>, v: Tensor<f32, [K]>) {
  return (a @ w, a @ v, v @ w, v @ v, a[:, new] @ (w * ones([3, 1, 1])))
}
