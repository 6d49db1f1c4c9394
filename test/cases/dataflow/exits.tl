# A `with` releases its blocks however it is left: with depth=1, any that it kept would deadlock.
# targets: ref tensix
# expect: y = np.concatenate([x[0:32] * 2, x[32:64], x[64:96] * 2, x[96:128] + 1])
fn pass_on(source, sink, doubles) {
  with p = wait(source), r = reserve(sink) {
    r = p
    if !doubles { return }
    r = p * 2
  }
}

kernel relay(x: Tensor<bf16, [128, 32]>, y: ref Tensor<bf16, [128, 32]>) with cores=[1, 1] {
  buffer x_in, y_out: Tensor<bf16, [32, 32]> with depth=1
  reader {
    var row = 0
    while true {
      with p = reserve(x_in) {
        p = x[row:row + 32]
        row += 32
        if row == 128 { break }
      }
    }
  }
  compute {
    for turn in 0..3 { pass_on(x_in, y_out, turn != 1) }
    with p = wait(x_in), r = reserve(y_out) {
      r = p + 1
      return
    }
  }
  writer {
    for m in 0..256 by 32 {
      with r = wait(y_out) {
        y[m.start:m.start + 32] = r
        if m.start < 96 { continue }
        return
      }
    }
  }
}
