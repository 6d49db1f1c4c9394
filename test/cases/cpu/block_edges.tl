# One past and one short of a kernel, a block of the depth and a tile; and each size empty.
# sizes: M=7 K=257 N=17 | M=5 K=513 N=15 | M=1200 K=3 N=530 | M=1 K=300 N=600 | M=2 K=256 N=1
# sizes: M=0 K=3 N=3 | M=3 K=0 N=3 | M=3 K=3 N=0 | M=1 K=0 N=9
# expect: result = x @ w + b
# targets: cpu c
fn linear(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, N]>, b: Tensor<f32, [N]>) -> Tensor<f32, [M, N]> {
  return x @ w + b
}
