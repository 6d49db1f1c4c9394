# Cores take turns at one element, and then all read it: semaphores order every access.
# targets: ref tensix
# input: total = [5]
# expect: total = [50123]; seen = np.full(4, 50123) + np.arange(4)
kernel relay(total: ref Tensor<i32, [1]>, seen: ref Tensor<i32, [4]>) with cores=[4, 1] {
  semaphore turn, finished
  reader {
    if core.x > 0 { wait(turn, 1) }
    total[0] = total[0] * 10 + core.x
    if core.x + 1 < cores.x { signal(turn, to=[core.x + 1, 0]) }
    signal(finished, to=[0..cores.x, 0])
  }
  writer {
    wait(finished, cores.count)
    seen[core.x] = total[0] + core.x
  }
}
