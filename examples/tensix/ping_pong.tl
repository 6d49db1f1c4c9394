# A running maximum that stays in L1. Compute is both ends of the buffer `running`: it holds the
# last value while it writes the next, which takes two slots. With -D DEPTH=1, `tlc check` shows the
# deadlock.
const DEPTH = 2

kernel peak(frames: Tensor<bf16, [T, M, N]>, y: ref Tensor<bf16, [M, N]>) with cores=[2, 2] {
  buffer incoming, outgoing: Tensor<bf16, [32, 32]>
  buffer running: Tensor<bf16, [32, 32]> with depth=DEPTH

  reader {
    parallel for m in 0..M by 32, n in 0..N by 32 {
      for t in 0..T {
        with frame = reserve(incoming) { frame = frames[t, m, n] }
      }
    }
  }
  compute {
    parallel for m in 0..M by 32, n in 0..N by 32 {
      with frame = wait(incoming), next = reserve(running) { next = frame }
      for t in 1..T {
        with frame = wait(incoming), last = wait(running), next = reserve(running) {
          next = max(last, frame)
        }
      }
      with last = wait(running), result = reserve(outgoing) { result = last }
    }
  }
  writer {
    parallel for m in 0..M by 32, n in 0..N by 32 {
      with result = wait(outgoing) { y[m, n] = result }
    }
  }
}

# targets: ref tensix
# sizes: T=5 M=70 N=40
# expect: y = frames.max(axis=0)
