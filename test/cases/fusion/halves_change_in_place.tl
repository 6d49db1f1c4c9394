# Each half needs the other's old values; that must not cost a copy of the whole.
# targets: ref cpu c
# sizes: T=37
# expect: x = np.concatenate([x[:, :64] - x[:, 64:], x[:, :64] + x[:, 64:]], 1)
# explains: !copy
fn butterfly(x: ref Tensor<f32, [T, 128]>) {
  const a = x[:, :64]
  const b = x[:, 64:]
  x[:, :64] = a - b
  x[:, 64:] = a + b
}
