fn add(a: ref Tensor<f32, [N]>, b: ref Tensor<f32, [N]>) { a += b }
fn f(x: ref Tensor<f32, [4]>) {
  add(x[0:2], x[1:3])  # error: overlap
}
