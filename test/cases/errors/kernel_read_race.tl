# Polling memory orders nothing.
# targets: ref
# input: flag = [0]
kernel poll(flag: ref Tensor<i32, [1]>) with cores=[2, 1] {
  reader {
    if core.x == 0 { while flag[0] == 0 {} }
    if core.x == 1 { flag[0] = 1 }  # error: race
  }
}
