# Words that are keywords only in their place, or only in C.
# sizes: N=4
# expect: result = by * 3 + buffer
fn names(by: Tensor<f32, [N]>, buffer: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var parallel = by
  var reader = buffer
  const semaphore = 2.0
  const int = parallel * semaphore
  reader += int
  parallel += reader
  const Tensor = parallel
  return Tensor
}
