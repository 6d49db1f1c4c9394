# One core multicasts to a rectangle and a row; then each sends its product back, to be added up.
# targets: ref tensix
# expect: y = x * 21
kernel weigh(x: Tensor<bf16, [32, 32]>, y: ref Tensor<f32, [32, 32]>) with cores=[3, 2] {
  buffer x_in: Tensor<bf16, [32, 32]>
  buffer mine, theirs, y_out: Tensor<f32, [32, 32]>
  reader {
    with p = reserve(x_in) {
      if core.id == 0 {
        p = x
        send(p, to=[1..cores.x, 0..cores.y])
        send(p, to=[0, 1..cores.y])
        send(p, to=[cores.x..cores.x, 0])
      } else {
        receive(p, from=[0, 0])
      }
    }
    if core.id == 0 {
      for row in 0..cores.y, column in 0..cores.x {
        with p = reserve(theirs) { receive(p, from=[column, row]) }
      }
    }
  }
  compute {
    with p = wait(x_in), r = reserve(mine) { r = p * (core.id + 1) }
    if core.id == 0 {
      with r = reserve(y_out) {
        for turn in 0..cores.count { with p = wait(theirs) { r += p } }
      }
    }
  }
  writer {
    with p = wait(mine) { send(p, to=[0, 0]) }
    if core.id == 0 { with r = wait(y_out) { y = r } }
  }
}
