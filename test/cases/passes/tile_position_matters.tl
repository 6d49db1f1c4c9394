# A formula that uses the index within a tile cannot be cut any other way.
# sizes: N=23
# expect: result = x + np.arange(N) % 5
# targets: ref cpu c
fn saw(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var y: Tensor<f32, [N]>
  for n in 0..N by 5 { y[n] = x[n] + iota(n.len) }
  return y
}
