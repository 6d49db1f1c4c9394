fn f(x: Tensor<f32, [4]>) -> Tensor<f32, [4]> {
  var total = 0.0
  var y = x
  parallel for i in 0..4 {
    total += x[i]
    y[i] = total  # error: reads
  }
  return y
}
