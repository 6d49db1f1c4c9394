# The user's tiles are the cores' units of work. This loop makes two tensors.
# targets: ref tensix
# sizes: M=150 K=70 N=100
# expect: result0 = a @ b; result1 = relu(a @ b) + 1
# stats tensix: cores == 3
fn both(a: Tensor<bf16, [M, K]>, b: Tensor<bf16, [K, N]>) -> (Tensor<f32, [M, N]>, Tensor<f32, [M, N]>) {
  var y: Tensor<f32, [M, N]>
  var z: Tensor<f32, [M, N]>
  parallel for m in 0..M by 64, n in 0..N by 128 {
    const product = a[m, :] @ b[:, n]
    y[m, n] = product
    z[m, n] = relu(product) + 1
  }
  return (y, z)
}
