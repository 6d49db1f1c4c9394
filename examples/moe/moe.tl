# A mixture of E experts. A router picks ACTIVE of them for each token. Each expert then gathers its
# tokens into one batch, so that its weights are read once, and scatters its answers back.
const ACTIVE = 2

fn moe(x: Tensor<f32, [T, D]>, router: Tensor<f32, [D, E]>, up: Tensor<f32, [E, D, F]>,
       down: Tensor<f32, [E, F, D]>) -> Tensor<f32, [T, D]> {
  const (score, choice) = top_k(x @ router, ACTIVE)
  const share = softmax(score)

  # A queue of tokens for each expert.
  var count: Tensor<i64, [E]>
  var token: Tensor<i64, [E, T]>
  var weight: Tensor<f32, [E, T]>
  for t in 0..T, a in 0..ACTIVE {
    const e = choice[t, a]
    token[e, count[e]] = t
    weight[e, count[e]] = share[t, a]
    count[e] += 1
  }

  var y: Tensor<f32, [T, D]>
  for e in 0..E {
    const n = count[e]
    var batch: Tensor<f32, [n, D]>
    batch[i in 0..n, d] = x[token[e, i], d]
    const answer = silu(batch @ up[e]) @ down[e]
    y[token[e, i in 0..n], d] += weight[e, i] * answer[i, d]
  }
  return y
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: T=7 E=5 D=11 F=19
# expect: score = x @ router
# expect: share = softmax(np.where(score >= np.sort(score)[:, [-ACTIVE]], score, -np.inf))
# expect: result = np.einsum("te,etd->td", share, silu(x @ up) @ down)
