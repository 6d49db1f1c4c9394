# sizes: N=3
# targets: ref cpu c
fn fails(x: Tensor<f32, [N]>) {
  return reshape(x, [2, -1])  # error: cannot reshape
}
