# Axes that only the left operand has count as one, and two products share that operand.
# sizes: B=9 T=5 K=40 N=33 | B=2 T=3 K=300 N=20 | B=1 T=40 K=520 N=260 | B=0 T=2 K=2 N=2
# expect: result = (x @ u.T) * (x @ v.T) + np.arange(T)[:, None]
# targets: cpu c
fn gated(x: Tensor<f32, [B, T, K]>, u: Tensor<bf16, [N, K]>, v: Tensor<bf16, [N, K]>)
    -> Tensor<f32, [B, T, N]> {
  return (x @ transpose(u)) * (x @ transpose(v)) + iota(T)[:, new]
}
