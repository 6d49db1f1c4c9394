# sizes: N=3
# targets: ref cpu c
fn fails(x: Tensor<f32, [N]>) {
  return 2 ** (1 - iota(N))  # error: negative power
}
