# Partners may change from block to block, a range may hold the sender, and both movers may send.
# targets: ref tensix
# expect: turns = np.tile(x, (1, 6)); spread = np.tile(x[:32], (6, 1)); parts = np.tile(x[32:64], (6, 1))
# expect: chain = np.tile(x[64:96], (6, 1))
kernel exchange(x: Tensor<bf16, [192, 32]>, turns: ref Tensor<bf16, [192, 192]>,
                spread: ref Tensor<bf16, [192, 32]>, parts: ref Tensor<bf16, [192, 32]>,
                chain: ref Tensor<bf16, [192, 32]>) with cores=[3, 2] {
  const row = 32 * core.id
  buffer turn, outgoing, incoming, part, link: Tensor<bf16, [32, 32]>
  reader {
    for k in 0..6 {
      with p = reserve(turn) {
        if core.id == k {
          p = x[row:row + 32]
          send(p, to=[0..3, core.y])
          send(p, to=[0..3, 1 - core.y])
        } else {
          receive(p, from=[k % 3, k / 3])
        }
      }
    }
    if core.id == 4 { with p = reserve(outgoing) { p = x[0:32] } }
    with p = reserve(incoming) { receive(p, from=[1, 1]) }
    with p = reserve(link) {
      if core.id == 0 { p = x[64:96] } else { receive(p, from=[(core.id - 1) % 3, (core.id - 1) / 3]) }
      if core.id < 5 { send(p, to=[(core.id + 1) % 3, (core.id + 1) / 3]) }
    }
    with p = wait(part) { parts[row:row + 32] = p }
  }
  writer {
    for k in 0..6 {
      with p = wait(turn) { turns[32 * k:32 * k + 32, row:row + 32] = p }
    }
    if core.id == 4 { with p = wait(outgoing) { send(p, to=[0..3, 0..2]) } }
    with p = wait(incoming) { spread[row:row + 32] = p }
    with p = wait(link) { chain[row:row + 32] = p }
    with p = reserve(part) {
      if core.id == 0 {
        p = x[32:64]
        send(p, to=[0..2, 0..2])
        send(p, to=[2, 0..2])
        send(p, to=[0..3, 2..2])
      } else {
        receive(p, from=[0, 0])
      }
    }
  }
}
