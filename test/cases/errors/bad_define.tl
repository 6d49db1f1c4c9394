# sizes: N=4
# flags: -D STEPS=1.5
const STEPS = 2  # error: -D
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return x * STEPS
}
