# sizes: M=40 N=70
# expect: x = np.tanh(x * 2 + b); x[3] = b
# stats cpu: scratch_bytes == 0
# targets: ref cpu c
# dumps
fn step(x: ref Tensor<f32, [M, N]>, b: Tensor<f32, [N]>) {
  x = x * 2 + b
  x = tanh(x)
  x[3, :] = b
}
