# Causal attention, in which H heads of queries share G heads of keys and values. This is the
# textbook formula. tlc streams it: the [H, T, T] scores are never stored, and the blocks that the
# mask hides are never computed. tiled.tl does the same by hand.
fn attention(q: Tensor<f32, [H, T, D]>, k: Tensor<f32, [G, T, D]>, v: Tensor<f32, [G, T, D]>)
    -> Tensor<f32, [H, T, D]> {
  assert(H % G == 0, "{} heads cannot share {} evenly", H, G)
  const group = H / G

  var score: Tensor<f32, [H, T, T]>
  score[h, t, s] = where(s <= t, sum(d) q[h, t, d] * k[h / group, s, d] / sqrt(D), -inf)
  const weight = softmax(score)

  var y: Tensor<f32, [H, T, D]>
  y[h, t, d] = sum(s) weight[h, t, s] * v[h / group, s, d]
  return y
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: H=4 G=2 T=67 D=5
# expect: k, v = np.repeat(k, H // G, axis=0), np.repeat(v, H // G, axis=0)
# expect: result = softmax(np.where(np.tri(T), q @ transpose(k) / np.sqrt(D), -np.inf)) @ v
