# sizes: N=3
# targets: ref cpu c
fn fails(x: Tensor<f32, [N]>) {
  return top_k(x, 4)  # error: cannot take 4
}
