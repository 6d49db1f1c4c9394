# A core keeps operands in L1 for a block of results, computed ones too. Where they do not fit, as
# with the longer K, they come in parts.
# targets: tensix
# flags tensix: --cores 2x2
# sizes: M=250 K=70 N=230 | M=70 K=4500 N=130 | M=1 K=300 N=400
# expect: result = np.cos(x) @ w.T + x @ np.abs(v)
# stats tensix: launches == 1 and cores == 4 and dram_read_bytes <= 5 * input_bytes
fn layers(x: Tensor<bf16, [M, K]>, w: Tensor<f32, [N, K]>, v: Tensor<bf16, [K, N]>)
    -> Tensor<f32, [M, N]> {
  return cos(x) @ transpose(w) + x @ abs(v)
}
