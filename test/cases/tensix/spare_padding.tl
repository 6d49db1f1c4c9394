# Padding is cleared only along the axis that is summed, and what lies along the others stays there.
# targets: tensix
# sizes: M=160 K=224 N=100 | M=50 K=70 N=100
# expect: result = np.maximum(x @ w, 0)
# stats tensix: cycles < 15000
# dumps
fn layer(x: Tensor<bf16, [M, K]>, w: Tensor<bf16, [K, N]>) -> Tensor<bf16, [M, N]> {
  return max(x @ w, 0)
}
