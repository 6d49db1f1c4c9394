# Cores share the operands of a product, also in a last turn for which some of them have no work.
# targets: tensix
# sizes: M=420 K=500 N=450
# expect: result = relu(x @ w + b)
# stats tensix: launches == 1 and dram_read_bytes <= 3 * input_bytes
fn linear(x: Tensor<bf16, [M, K]>, w: Tensor<bf16, [K, N]>, b: Tensor<bf16, [N]>) -> Tensor<bf16, [M, N]> {
  var y: Tensor<bf16, [M, N]>
  parallel for m in 0..M by 32, n in 0..N by 32 {
    y[m, n] = relu(x[m, :] @ w[:, n] + b[n])
  }
  return y
}
