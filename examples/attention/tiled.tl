# The attention of formula.tl, tiled by hand as FlashAttention is. A tile of queries walks over the
# keys up to its own end. Whenever a row's highest score rises, its sums so far are scaled down.
fn attention(q: Tensor<f32, [H, T, D]>, k: Tensor<f32, [G, T, D]>, v: Tensor<f32, [G, T, D]>)
    -> Tensor<f32, [H, T, D]> {
  assert(H % G == 0, "{} heads cannot share {} evenly", H, G)
  var y: Tensor<f32, [H, T, D]>
  parallel for h in 0..H, t in 0..T by 64 {
    const g = h / (H / G)
    var peak: Tensor<f32, [t, 1]> = -inf
    var total: Tensor<f32, [t, 1]>
    var mixed: Tensor<f32, [t, D]>
    for s in 0..t.end by 64 {
      const visible = iota(s) <= iota(t)[:, new]
      const score = where(visible, q[h, t] @ transpose(k[g, s]) / sqrt(D), -inf)
      const new_peak = max(peak, max(score, axis=1, keepdims=true))
      const weight = exp(score - new_peak)
      const fade = exp(peak - new_peak)
      total = total * fade + sum(weight, axis=1, keepdims=true)
      mixed = mixed * fade + weight @ v[g, s]
      peak = new_peak
    }
    y[h, t] = mixed / total
  }
  return y
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: H=4 G=2 T=67 D=5
# expect: k, v = np.repeat(k, H // G, axis=0), np.repeat(v, H // G, axis=0)
# expect: result = softmax(np.where(np.tri(T), q @ transpose(k) / np.sqrt(D), -np.inf)) @ v
