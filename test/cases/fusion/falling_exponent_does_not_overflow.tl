# No term is above 1, but exp(max(s) - s) would be infinite, so the maximum cannot run.
# targets: ref cpu
# sizes: S=4 T=2048
# input: q = np.full((S, 1), 60.0)
# input: k = np.cos(np.arange(T) * np.pi)[:, None]
# expect: s = q @ k.T; result = np.exp(-s - 60) @ v
fn f(q: Tensor<f32, [S, 1]>, k: Tensor<f32, [T, 1]>, v: Tensor<f32, [T, 4]>) {
  const s = q @ transpose(k)
  return exp(s * -1 - max(s, axis=1, keepdims=true)) @ v
}
