# The first loop's tiles decide nothing, so they go. Those of the second show in its result.
# sizes: B=2 M=19 N=37 | B=1 M=0 N=5
# expect: x = x + r; result0 = softmax(x)
# expect: tops = [r[:, m:m + 7].max(axis=1, keepdims=True) for m in range(0, M, 7)]
# expect: result1 = r - np.concatenate([np.repeat(t, 7, axis=1) for t in tops] + [r], axis=1)[:, :M]
# after untile: 1 times (parallel
# targets: ref cpu
fn tiled(x: ref Tensor<f32, [B, M, N]>, r: Tensor<f32, [B, M, N]>) {
  var y: Tensor<f32, [B, M, N]>
  parallel for b in 0..B, m in 0..M by 5 {
    const joined = x[b, m] + r[b, m]
    const e = exp(joined - max(joined, axis=1, keepdims=true))
    y[b, m] = e / sum(e, axis=1, keepdims=true)
    x[b, m] = joined
  }
  var z: Tensor<f32, [B, M, N]>
  parallel for b in 0..B, m in 0..M by 7 {
    z[b, m] = r[b, m] - max(r[b, m], axis=0)
  }
  return (y, z)
}
