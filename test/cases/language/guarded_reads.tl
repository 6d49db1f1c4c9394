# Each subscript is proved by the condition around it, so no check is left.
# targets: ref cpu c
# sizes: N=19 M=5 | N=1 M=0
# after check: lacks (check
# expect: result0 = np.concatenate([[0], x[:-1]])
# expect: result1 = np.concatenate([x, z])
# expect: result2 = np.convolve(x, w)[:N]
# expect: result3 = np.convolve(np.pad(x, 1), w[::-1], "valid")
# expect: result4 = np.concatenate([np.repeat(x, 2), [0]])
# expect: result5 = np.concatenate([m[:1] * 0, m[:-1]])
# expect: result6 = np.concatenate([x[1:], [-1]])
# expect: result7 = np.concatenate([x[:1], np.diff(x)])
fn at_or(x, i, otherwise) {
  if i < 0 || i >= len(x) { return otherwise }
  return x[i]
}

fn guarded(x: Tensor<f32, [N]>, z: Tensor<f32, [M]>, w: Tensor<f32, [3]>, m: Tensor<f32, [N, 3]>) {
  var shifted: Tensor<f32, [N]>
  shifted[i] = if i == 0 { 0 } else { x[i - 1] }
  var joined: Tensor<f32, [N + M]>
  joined[i in 0..N + M] = if i < N { x[i] } else { z[i - N] }
  var causal: Tensor<f32, [N]>
  causal[t] = sum(k) if t >= k { w[k] * x[t - k] } else { 0 }
  var same: Tensor<f32, [N]>
  same[t] = sum(k) if t + k >= 1 && t + k - 1 < N { w[k] * x[t + k - 1] } else { 0 }
  var doubled: Tensor<f32, [2 * N + 1]>
  doubled[i] = if i < 2 * N { x[i / 2] } else { 0 }
  var rows: Tensor<f32, [N, 3]>
  rows[t] = if t > 0 { m[t - 1] } else { 0 }
  var next: Tensor<f32, [N]>
  next[i] = at_or(x, i + 1, -1)
  var steps = x
  for i in 0..N {
    const has_previous = i > 0
    if has_previous { steps[i] -= x[i - 1] }
  }
  return (shifted, joined, causal, same, doubled, rows, next, steps)
}
