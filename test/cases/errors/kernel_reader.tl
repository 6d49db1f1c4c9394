# targets: ref
extern fn clock_ticks() -> i64 = clock
kernel wrong(x: Tensor<f32, [64, 64]>, y: ref Tensor<f32, [64, 64]>) with cores=[2, 1] {
  const ramp = iota(32) as f32
  buffer x_in: Tensor<f32, [32, 32]>
  semaphore ready
  reader {
    with p = reserve(x_in) {
      p = x[0:32, 0:32] * 2  # error: arithmetic
      p += x[0:32, 0:32]  # error: arithmetic
      p[0, 0] = sum(x)  # error: arithmetic
      p = ramp  # error: compute
      p = x  # error: fit
      p = transpose(p)  # error: another
      with q = reserve(x_in) {}  # error: most
      send(p, to=[2, 0])  # error: core
      send(p[0:16], to=[1, 0])  # error: whole
      send(p, to=[1])  # error: coordinates
      receive(p, from=[0..2, 0])  # error: range
      print(p)  # error: single
      print("at " + str(core.x))  # error: strings
    }
    var own: Tensor<f32, [32, 32]>  # error: own
    wait(x_in)  # error: with
    with p = wait(ready) {}  # error: buffer
    signal(x_in, to=[0, 0])  # error: semaphore
    const now = clock_ticks()  # error: host
    for m in 0..64 by _ {}  # error: length
  }
}
