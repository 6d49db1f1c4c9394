# Compute cannot report a failed check, so the writer makes it.
# targets: ref tensix
# input: steps = 5
kernel repeat(steps: i64, y: ref Tensor<bf16, [32, 32]>) with cores=[1, 1] {
  buffer out: Tensor<bf16, [32, 32]>
  compute {
    for k in 0..steps {
      assert(k < 4, "too many steps")  # error: many
      with r = reserve(out) { r = 1 }
    }
  }
  writer {
    for _ in 0..steps { with r = wait(out) { y = r } }
  }
}
