# targets: ref
kernel barrier(y: ref Tensor<i32, [4]>) with cores=[4, 1] {
  semaphore arrived
  reader {
    if core.x > 0 { signal(arrived, to=[0, 0]) }
    if core.x == 0 { wait(arrived, cores.x) }  # error: reach 4 from 3
  }
}
