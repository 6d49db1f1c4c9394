# sizes: M=70 N=33 | M=1 N=1
# expect: result = np.tanh(x) + bias
fn tiles(x: Tensor<f32, [M, N]>, bias: Tensor<f32, [N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  parallel for m in 0..M by 32, n in 0..N by _ {
    y[m, n] = tanh(x[m, n]) + bias[n]
  }
  return y
}
