# targets: cpu c
kernel set(y: ref Tensor<i32, [1]>) with cores=[1, 1] {  # error: tensix
  reader { y[0] = 1 }
}
