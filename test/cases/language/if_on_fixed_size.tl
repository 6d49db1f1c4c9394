# A size that -D fixes is a constant, even at 1.
# sizes: N=1
# flags: -D N=1
# expect: result = -x
fn single(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  if N == 1 { return -x }
  return x
}
