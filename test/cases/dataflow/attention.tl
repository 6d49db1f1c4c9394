# Flash attention by hand: masks, row maxima and sums, and three carried tensors.
# targets: ref tensix
# sizes: S=200 D=40
# expect: y = softmax(np.where(np.tri(S) > 0, q @ k.T / D**0.5, -np.inf)) @ v
kernel attention(q: Tensor<bf16, [S, D]>, k: Tensor<bf16, [S, D]>, v: Tensor<bf16, [S, D]>,
                 y: ref Tensor<bf16, [S, D]>) with cores=[2, 1] {
  buffer q_in, y_out: Tensor<bf16, [64, D]>
  buffer k_in, v_in: Tensor<bf16, [128, D]>
  reader {
    parallel for m in 0..S by 64 {
      with p = reserve(q_in) { p = q[m] }
      for t in 0..m.end by 128 { with a = reserve(k_in), b = reserve(v_in) { a = k[t]; b = v[t] } }
    }
  }
  compute {
    parallel for m in 0..S by 64 {
      with p = wait(q_in), r = reserve(y_out) {
        var top: Tensor<f32, [64]> = -inf
        var total: Tensor<f32, [64]>
        var acc: Tensor<f32, [64, D]>
        for t in 0..m.end by 128 {
          with a = wait(k_in), b = wait(v_in) {
            const product = p @ transpose(a)
            const is_seen = iota(128) + t.start <= iota(64)[:, new] + m.start
            const masked = where(is_seen, product * (1.0 / sqrt(D)), -inf)
            const next = max(top, max(masked, axis=1))
            const safe = where(next == -inf, 0.0, next)
            const weight = exp(masked - safe[:, new])
            const decay = exp(top - safe)
            total = total * decay + sum(weight, axis=1)
            acc = acc * decay[:, new] + weight @ b
            top = next
          }
        }
        r = acc / total[:, new]
      }
    }
  }
  writer { parallel for m in 0..S by 64 { with r = wait(y_out) { y[m] = r } } }
}
