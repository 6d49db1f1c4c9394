fn attention(q: Tensor<bf16, [H, S, D]>, k: Tensor<bf16, [H, S, D]>, v: Tensor<bf16, [H, S, D]>)
    -> Tensor<bf16, [H, S, D]> {
  var out: Tensor<bf16, [H, S, D]>
  # attention.tl:5
  parallel for h in 0..H, s in 0..S by 32 {
    var top: Tensor<f32, [s, 1]> = -inf
    var total: Tensor<f32, [s, 1]>
    var acc: Tensor<f32, [s, D]>
    for t in 0..s.end by 128 {
      const score = where(iota(t) <= iota(s)[:, new], q[h, s] @ transpose(k[h, t]) / sqrt(D), -inf)
      const next = max(top, max(score, axis=1, keepdims=true))
      const weight = exp(score - next)
      const decay = exp(top - next)
      total = total * decay + sum(weight, axis=1, keepdims=true)
      acc = acc * decay + weight @ v[h, t]
      top = next
    }
    out[h, s] = acc / total
  }
  return out
}
