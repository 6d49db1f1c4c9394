struct Cache { key: Tensor<f32, [L]>, value: Tensor<f32, [L]> }
fn f(a: Tensor<f32, [2]>, b: Tensor<f32, [3]>) {
  const cache = Cache(key=a, value=b)  # error: the field 'value'
}
