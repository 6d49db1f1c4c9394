# sizes: N=4 M=1
# flags: -D M=1
fn f(x: Tensor<f32, [N]>, y: Tensor<f32, [M]>) -> Tensor<f32, [N]> {
  return x + y  # error: differ
}
