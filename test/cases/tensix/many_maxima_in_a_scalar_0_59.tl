# The pieces of this formula have no index.
# targets: tensix
# flags tensix: --metalium 0.59
# sizes: N=100
# expect: result = sum(np.abs(x - k).max() * (k + 1) for k in range(9))
# after split: has %piece 0)
fn spans(x: Tensor<f32, [N]>) -> f32 {
  return (max(i) abs(x[i])) + (max(i) abs(x[i] - 1)) * 2 + (max(i) abs(x[i] - 2)) * 3 +
    (max(i) abs(x[i] - 3)) * 4 + (max(i) abs(x[i] - 4)) * 5 + (max(i) abs(x[i] - 5)) * 6 +
    (max(i) abs(x[i] - 6)) * 7 + (max(i) abs(x[i] - 7)) * 8 + (max(i) abs(x[i] - 8)) * 9
}
