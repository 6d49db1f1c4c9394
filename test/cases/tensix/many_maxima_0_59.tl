# Together the maxima need more buffers than a core has, so the formula is cut into launches.
# targets: tensix
# flags tensix: --metalium 0.59
# sizes: M=70 N=100
# expect: result = sum(np.abs(x - k).max(1) * (k + 1) for k in range(9))
# stats tensix: launches <= 3
fn span(x, k) { return max(abs(x - k), axis=1) * (k + 1) }
fn spans(x: Tensor<f32, [M, N]>) -> Tensor<f32, [M]> {
  return span(x, 0) + span(x, 1) + span(x, 2) + span(x, 3) + span(x, 4) + span(x, 5) + span(x, 6) +
    span(x, 7) + span(x, 8)
}
