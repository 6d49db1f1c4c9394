fn f(x: Tensor<f32, [4]>) {
  parallel for i in 0..4 {
    if x[i] > 0 { break }  # error: parallel
  }
}
