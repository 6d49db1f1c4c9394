# targets: ref
kernel nudge(y: ref Tensor<i32, [1]>) with cores=[3, 1] {
  semaphore poked
  reader { signal(poked, to=[core.x + 1, 0]) }  # error: no core [3, 0]
}
