# targets: ref cpu c
# sizes: V=5 D=3 T=9 | V=0 D=2 T=0
# input: ids = rng.integers(0, max(V, 1), T)
# expect: result = table[ids]
fn gather(table: Tensor<f32, [V, D]>, ids: Tensor<u8, [T]>) -> Tensor<f32, [T, D]> {
  var rows: Tensor<f32, [T, D]>
  rows[t, d] = table[ids[t], d]
  return rows
}
