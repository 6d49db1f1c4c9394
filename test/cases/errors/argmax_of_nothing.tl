# sizes: N=3
# targets: ref cpu c
fn fails(x: Tensor<f32, [N]>) {
  return argmax(x[3:])  # error: empty
}
