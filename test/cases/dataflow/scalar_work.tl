# Single elements of tensors and blocks are read in order, and data may steer a mover.
# targets: ref tensix
# input: x = [3, 1, 4, 1, 5, 9, 2, 6]; count = [6]; pair = [7, 8]; bins = np.zeros(10)
# expect: pair = [8, 7]; bins = np.bincount(x[:6], minlength=10); sums = np.cumsum(x)
fn swap(t: ref Tensor<i32, [2]>) {
  const first = t[0]
  t[0] = t[1]
  t[1] = first
}

kernel tally(x: Tensor<i32, [8]>, count: Tensor<i32, [1]>, pair: ref Tensor<i32, [2]>,
             bins: ref Tensor<i32, [10]>, sums: ref Tensor<i32, [8]>) with cores=[1, 1] {
  buffer running: Tensor<i32, [8]>
  reader {
    swap(pair)
    for i in 0..count[0] { bins[x[i]] += 1 }
    with p = reserve(running) {
      p = x
      for i in 1..8 { p[i] += p[i - 1] }
    }
  }
  writer { with p = wait(running) { sums = p } }
}
