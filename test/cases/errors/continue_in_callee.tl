fn skip() { continue }  # error: belongs in a loop
fn f(x: Tensor<f32, [4]>) {
  for i in 0..4 { skip() }
}
