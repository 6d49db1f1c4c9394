# A product of numbers that are not negative can still wrap to one that is.
# targets: ref cpu c
# input: at = [2**62]
fn pick(x: Tensor<f32, [8]>, at: Tensor<i64, [1]>) -> f32 {
  return x[max(at[0], 0) * 2]  # error: range
}
