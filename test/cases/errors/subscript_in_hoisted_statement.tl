# targets: ref cpu c
# sizes: N=4
fn shifted(v, at) {
  var z = v
  z[k] = v[k + 1000000000]  # error: out of range for 'v', of size 4
  return z[at]
}
fn f(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y = x
  y[i] = shifted(x, i)
  return y
}
