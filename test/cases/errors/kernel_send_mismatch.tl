# targets: ref
kernel pass_on(x: Tensor<f32, [32, 32]>) with cores=[2, 1] {
  buffer wide: Tensor<f32, [32, 32]>
  buffer narrow: Tensor<bf16, [32, 32]>
  reader {
    if core.x == 0 { with p = reserve(wide) { send(p, to=[1, 0]) } }  # error: bf16
    if core.x == 1 { with p = reserve(narrow) { receive(p, from=[0, 0]) } }
  }
}
