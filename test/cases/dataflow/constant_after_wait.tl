# Only the wait keeps the zeros from reaching x before its old values have been read.
# targets: ref tensix
# expect: old = 2 * x; x = np.zeros_like(x)
kernel swap(x: ref Tensor<f32, [32, 64]>, old: ref Tensor<f32, [32, 64]>) with cores=[1, 1] {
  buffer read, zeros, doubled: Tensor<f32, [32, 64]>
  reader {
    with block = reserve(read) { block = x }
  }
  compute {
    with block = wait(read) {
      with out = reserve(zeros) { out = 0 }
      with out = reserve(doubled) { out = 2 * block }
    }
  }
  writer {
    with block = wait(zeros) { x = block }
    with block = wait(doubled) { old = block }
  }
}
