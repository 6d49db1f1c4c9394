fn f(x: Tensor<f32, [4]>) {
  if x[0] > 0 { return x[0] }  # error: f32 and Tensor<f32, [4]>
  return x
}
