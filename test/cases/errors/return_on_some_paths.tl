fn f(x: Tensor<f32, [4]>) -> f32 {
  if x[0] > 0 { return 1 }
}  # error: can end
