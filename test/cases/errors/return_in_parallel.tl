fn f(x: Tensor<f32, [4]>) -> i64 {
  parallel for i in 0..4 {
    for k in 0..i { return k }  # error: parallel
  }
  return 0
}
