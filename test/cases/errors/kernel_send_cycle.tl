# Every core sends before it receives.
# targets: ref
kernel ring(x: Tensor<f32, [32, 32]>) with cores=[3, 1] {
  buffer outgoing, incoming: Tensor<f32, [32, 32]>
  reader {
    with p = reserve(outgoing) { send(p, to=[(core.x + 1) % 3, 0]) }  # error: deadlock
    with p = reserve(incoming) { receive(p, from=[(core.x + 2) % 3, 0]) }
  }
}
