# Twenty sums wait for one formula, so their operands must share buffers.
# Its code is too long for 0.59.
# targets: tensix
# flags tensix: --metalium 0.81
# sizes: M=34 K=40 N=20
# expect: result = np.sum(np.tanh(np.cos(x) @ w / 6), axis=0)
# stats tensix: launches == 1
fn experts(x: Tensor<f32, [20, M, K]>, w: Tensor<bf16, [20, K, N]>) -> Tensor<f32, [M, N]> {
  return tanh(cos(x[0]) @ w[0] / 6) + tanh(cos(x[1]) @ w[1] / 6) +
    tanh(cos(x[2]) @ w[2] / 6) + tanh(cos(x[3]) @ w[3] / 6) +
    tanh(cos(x[4]) @ w[4] / 6) + tanh(cos(x[5]) @ w[5] / 6) +
    tanh(cos(x[6]) @ w[6] / 6) + tanh(cos(x[7]) @ w[7] / 6) +
    tanh(cos(x[8]) @ w[8] / 6) + tanh(cos(x[9]) @ w[9] / 6) +
    tanh(cos(x[10]) @ w[10] / 6) + tanh(cos(x[11]) @ w[11] / 6) +
    tanh(cos(x[12]) @ w[12] / 6) + tanh(cos(x[13]) @ w[13] / 6) +
    tanh(cos(x[14]) @ w[14] / 6) + tanh(cos(x[15]) @ w[15] / 6) +
    tanh(cos(x[16]) @ w[16] / 6) + tanh(cos(x[17]) @ w[17] / 6) +
    tanh(cos(x[18]) @ w[18] / 6) + tanh(cos(x[19]) @ w[19] / 6)
}
