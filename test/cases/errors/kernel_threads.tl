# targets: ref
fn peek(lane) { with p = wait(lane) { return p } }
kernel wrong(x: Tensor<f32, [64, 64]>, y: ref Tensor<f32, [64, 64]>) with cores=[2, 1] {
  buffer x_in, y_out: Tensor<f32, [32, 32]>
  semaphore ready
  reader { with p = reserve(x_in) {} }
  compute {
    with p = wait(x_in), r = reserve(y_out) {
      r = x[0:32, 0:32]  # error: touch
      y[0:32, 0:32] = p  # error: touch
      p = r  # error: read-only
      r = x_in  # error: buffer
      send(p, to=[0, 0])  # error: reader
      print(1)  # error: reader
      wait(ready, 1)  # error: reader
    }
    with p = reserve(x_in) {}  # error: producing
  }
  writer {
    with p = wait(x_in) {}  # error: consuming
    y[0:32, 0:32] = peek(y_out)  # error: gone
    with r = wait(y_out) {
      y = r  # error: fit
      y[0:32, 0:32] = r[0]  # error: broadcasts
      receive(r, from=[0, 0])  # error: reserved
      const before = y[0:32, 0:32]
      y[0:32, 0:32] = r  # error: copy
    }
  }
}
