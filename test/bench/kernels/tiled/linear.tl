type T = f32

fn linear(x: Tensor<T, [M, K]>, w: Tensor<T, [K, N]>, bias: Tensor<T, [N]>) -> Tensor<T, [M, N]> {
  var y: Tensor<T, [M, N]>
  parallel for m in 0..M by 64, n in 0..N by 64 {
    var total: Tensor<f32, [m, n]>
    for k in 0..K by 32 { total += x[m, k] @ w[k, n] }
    y[m, n] = relu(total + bias[n])
  }
  return y
}
