# Cores share the operands of a product, also in a last turn for which some of them have no work.
# targets: tensix
# flags tensix: --cores 3x2
# sizes: M=1100 K=200 N=1250
# expect: result = relu(x @ w + b)
# stats tensix: launches == 1 and cores == 6 and dram_read_bytes <= 3 * input_bytes
fn linear(x: Tensor<bf16, [M, K]>, w: Tensor<bf16, [K, N]>, b: Tensor<bf16, [N]>) -> Tensor<bf16, [M, N]> {
  return relu(x @ w + b)
}
