# targets: tensix
kernel poke(y: ref Tensor<bfp8, [32, 32]>) with cores=[1, 1] {
  reader { y[3, 5] = 1 }  # error: exponent
}
