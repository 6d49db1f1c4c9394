# Each step rounds to bf16: 256 + 1 stays 256, where one sum would give 264.
# input: x = np.array([256] + [1] * 8)
# expect: result = np.array([256])
# targets: ref cpu c
# tolerance: 0
fn total(x: Tensor<f32, [N]>) -> Tensor<bf16, [1]> {
  var acc: Tensor<bf16, [1]>
  for k in 0..N { acc += x[k] }
  return acc
}
