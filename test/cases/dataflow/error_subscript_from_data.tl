# A failed check names its line and its values, and the other threads do not hang.
# targets: ref tensix
# input: ids = [3, 50, 1]
kernel embed(table: Tensor<bf16, [40, 32]>, ids: Tensor<i32, [3]>, y: ref Tensor<bf16, [3, 32]>)
    with cores=[3, 1] {
  buffer row: Tensor<bf16, [32]>
  reader {
    with p = reserve(row) { p = table[ids[core.x]] }  # error: 50
  }
  writer { with p = wait(row) { y[core.x] = p } }
}
