type T = f32

fn softmax_rows(x: Tensor<T, [M, N]>) -> Tensor<T, [M, N]> {
  var y: Tensor<T, [M, N]>
  parallel for m in 0..M by 4 {
    const e = exp(x[m] - max(x[m], axis=1, keepdims=true))
    y[m] = e / sum(e, axis=1, keepdims=true)
  }
  return y
}
