# A long vector function overwrites the instructions that a matmul's init has recorded.
# flags tensix: --cores 1x1
# expect: result = np.sqrt(abs(a @ b))
# targets: ref tensix
fn f(a: Tensor<bf16, [64, 32]>, b: Tensor<bf16, [32, 128]>) -> Tensor<f32, [64, 128]> {
  return sqrt(abs(a @ b))
}
