# Fusing by rows would give all of the work to one core.
# targets: cpu
# sizes: D=40 F=300
# expect: result = relu(x @ up) @ down
# after group: lacks (parallel
fn mlp(x: Tensor<f32, [4, D]>, up: Tensor<f32, [D, F]>, down: Tensor<f32, [F, D]>)
    -> Tensor<f32, [4, D]> {
  return relu(x @ up) @ down
}
