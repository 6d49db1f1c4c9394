# sizes: N=4
const A = B + 1
const B = A * 2  # error: itself
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return x * A
}
