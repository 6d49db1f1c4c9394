fn product(a: Tensor<f32, [M, K]>, b: Tensor<f32, [K, N]>) -> Tensor<f32, [M, N]> {
  return a @ b
}

fn running(x: Tensor<f32, [M, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  parallel for m in 0..M by _ {
    var total: Tensor<f32, [m]>
    for n in 0..N {
      total += x[m, n]
      y[m, n] = total
    }
  }
  return y
}
