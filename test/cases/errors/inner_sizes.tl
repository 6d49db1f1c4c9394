fn f(x: Tensor<f32, [3, 5]>) {
  return x @ x  # error: the sizes 5 and 3 differ
}
