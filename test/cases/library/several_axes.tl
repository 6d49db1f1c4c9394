# sizes: B=2 M=3 N=19
# targets: ref cpu c
# expect: result0, result1 = x.sum((0, 2)), x.mean((-1, 1), keepdims=True)
# expect: result2, result3 = (x > 1).any((0, 1)), x
fn axes(x: Tensor<f32, [B, M, N]>) {
  return (sum(x, axis=[0, 2]), mean(x, axis=(-1, 1), keepdims=true), any(x > 1, axis=[0, 1]),
          max(x, axis=[]))
}
