type T = f32

fn causal(q: Tensor<T, [H, S, D]>, k: Tensor<T, [H, S, D]>, v: Tensor<T, [H, S, D]>)
    -> Tensor<T, [H, S, D]> {
  var y: Tensor<T, [H, S, D]>
  parallel for h in 0..H, t in 0..S by 64 {
    var peak: Tensor<f32, [t, 1]> = -inf
    var total: Tensor<f32, [t, 1]>
    var mixed: Tensor<f32, [t, D]>
    for s in 0..t.end by 64 {
      const visible = iota(s) <= iota(t)[:, new]
      const score = where(visible, q[h, t] @ transpose(k[h, s]) * rsqrt(D), -inf)
      const new_peak = max(peak, max(score, axis=1, keepdims=true))
      const weight = exp(score - new_peak)
      const fade = exp(peak - new_peak)
      total = total * fade + sum(weight, axis=1, keepdims=true)
      mixed = mixed * fade + weight @ v[h, s]
      peak = new_peak
    }
    y[h, t] = mixed / total
  }
  return y
}
