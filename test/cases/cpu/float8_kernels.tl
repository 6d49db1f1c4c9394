# 8-bit floats as the operands of products, as a scalar, mixed with each other, and as a result.
# sizes: M=5 K=37 N=19 | M=1 K=3 N=70
# input: scale = 0.3
# expect: result0 = a @ b * 0.3125; result1 = b.T @ a[0]; result2 = np.where(a[0] > 0, a[0], b[:, 0])
# expect: result3 = a.max(); result4 = a.T
# targets: ref cpu c
fn kernels(a: Tensor<f8e4m3, [M, K]>, b: Tensor<f8e5m2, [K, N]>, scale: f8e4m3)
    -> (Tensor<f32, [M, N]>, Tensor<f32, [N]>, Tensor<f32, [K]>, f8e4m3, Tensor<f8e5m2, [K, M]>) {
  return (a @ b * scale, a[0] @ b, where(a[0] > 0, a[0], b[:, 0]), max(a), transpose(a))
}
