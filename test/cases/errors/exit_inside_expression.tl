fn f(x: Tensor<f32, [4]>) -> f32 {
  return 1 + if x[0] > 0 { return 2 } else { 3 }  # error: middle of an expression
}
