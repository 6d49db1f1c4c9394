# exp(rate) is computed once, and y needs no zeros before the loops fill it.
# targets: ref cpu c
# sizes: T=9 D=40
# expect: result = sum(np.tri(T, k=-j)[:, :1] * np.roll(x, j, 0) * np.exp(-j * np.exp(rate)) for j in range(T))
# after fuse: has %decay %i
# after fuse: has (empty
fn scan(x: Tensor<f32, [T, D]>, rate: Tensor<f32, [D]>) -> Tensor<f32, [T, D]> {
  var y: Tensor<f32, [T, D]>
  parallel for d in 0..D by 16 {
    const decay = exp(-exp(rate[d]))
    var state: Tensor<f32, [d]>
    for t in 0..T {
      state = state * decay + x[t, d]
      y[t, d] = state
    }
  }
  return y
}
