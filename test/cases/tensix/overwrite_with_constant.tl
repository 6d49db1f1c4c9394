# The new value uses nothing that the reader reads, so no data keeps the writer behind it.
# targets: tensix
# input: limit = 1.0
# expect: x[:65] = 0.5
fn clear(limit: f32, x: ref Tensor<bf16, [131, 2]>) {
  if limit <= 0 { return }
  x[0:65] = 0.5
}
