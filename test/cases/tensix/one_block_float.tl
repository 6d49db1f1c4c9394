# A single block float is sent from its block, which must stay until it has left.
# input: x = [3]
# expect: result = [3]
# targets: ref tensix
kernel f(x: Tensor<bfp4, [1]>, result: ref Tensor<bfp4, [1]>) with cores=[1, 1] {
  buffer passing: Tensor<bfp4, [1]>
  reader {
    with block = reserve(passing) { block = x }
  }
  writer {
    with block = wait(passing) { result = block }
  }
}
