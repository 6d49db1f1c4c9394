# Heads are stored outermost, so that the first product leaves in tiles and the second reads them.
# targets: tensix
# expect: result = np.einsum("hts,hsd->thd", p, v).reshape(64, 96) @ w
# flags tensix: --skip group
# explains: orient
fn mix(p: Tensor<bf16, [3, 64, 40]>, v: Tensor<bf16, [3, 40, 32]>, w: Tensor<bf16, [96, 50]>)
    -> Tensor<f32, [64, 50]> {
  var y: Tensor<f32, [64, 3, 32]>
  y[t, h, d] = sum(s) p[h, t, s] * v[h, s, d]
  return reshape(y, [64, 96]) @ w
}
