# targets: tensix
# input: n = 3
fn first(x: Tensor<f32, [8]>, n: i64) -> Tensor<f32, [n]> {
  return x[0:n] * 2  # error: tensix cannot size a result at run time
}
