# Every layout of bf16, alone and as the second operand of the matrix unit.
# targets: ref tensix
# flags tensix: --metalium 0.81
# sizes: B=2 M=40 N=67 | B=1 M=1 N=3
# input: s = 0.75
# expect: result = ((x + r) * (x * r) + (x + c) * (x - c) * (x * c) + np.maximum(r, c) * one
# expect:           + t.T * v[:, None] + s * x[1 % B, 0] + x[0, :, 2:3])
fn layouts(x: Tensor<bf16, [B, M, N]>, r: Tensor<bf16, [N]>, c: Tensor<bf16, [M, 1]>,
           one: Tensor<bf16, [1]>, t: Tensor<bf16, [N, M]>, v: Tensor<bf16, [M]>, s: f32)
    -> Tensor<f32, [B, M, N]> {
  var y: Tensor<f32, [B, M, N]>
  y[b, m, n] = (x[b, m, n] + r[n]) * (x[b, m, n] * r[n]) +
    (x[b, m, n] + c[m, 0]) * (x[b, m, n] - c[m, 0]) * (x[b, m, n] * c[m, 0]) +
    max(r[n], c[m, 0]) * one[0] + t[n, m] * v[m] + s * x[1 % B, 0, n] + x[0, m, 2]
  return y
}
