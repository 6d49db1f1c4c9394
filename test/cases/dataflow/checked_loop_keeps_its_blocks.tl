# A loop that carries nothing and whose checks hold still has its blocks to pass on.
# targets: ref tensix
# input: n = 1
# expect: y = x + 1
kernel f(x: Tensor<f32, [32, 32]>, y: ref Tensor<f32, [32, 32]>, n: i64) with cores=[1, 1] {
  buffer a, b: Tensor<f32, [32, 32]>
  reader {
    for t in 0..3 { with p = reserve(a) { p = x } }
  }
  compute {
    for t in 0..3 {
      if t > 0 { assert(n > 0) }
      with p = wait(a), r = reserve(b) { r = p + 1 }
    }
  }
  writer {
    for t in 0..3 { with r = wait(b) { y = r } }
  }
}
