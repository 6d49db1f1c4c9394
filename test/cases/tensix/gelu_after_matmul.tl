# One vector function and one matmul in a loop: neither init may stand before it.
# flags tensix: --cores 1x1
# expect: result = gelu(a @ b)
# targets: ref tensix
fn f(a: Tensor<bf16, [64, 32]>, b: Tensor<bf16, [32, 128]>) -> Tensor<f32, [64, 128]> {
  return gelu(a @ b)
}
