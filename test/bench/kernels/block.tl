type T = f32

const HEAD = 64

fn heads(x) { return permute(reshape(x, [len(x), -1, HEAD]), [1, 0, 2]) }

fn block(x: Tensor<T, [S, D]>, gain1: Tensor<T, [D]>, w_q: Tensor<T, [D, D]>,
         w_k: Tensor<T, [D, D]>, w_v: Tensor<T, [D, D]>, w_out: Tensor<T, [D, D]>,
         gain2: Tensor<T, [D]>, w_gate: Tensor<T, [D, F]>, w_up: Tensor<T, [D, F]>,
         w_down: Tensor<T, [F, D]>) -> Tensor<T, [S, D]> {
  const a = rmsnorm(x, gain1)
  const score = heads(a @ w_q) @ transpose(heads(a @ w_k)) * rsqrt(HEAD)
  const mixed = softmax(where(iota(S) <= iota(S)[:, new], score, -inf)) @ heads(a @ w_v)
  const y = x + reshape(permute(mixed, [1, 0, 2]), [S, D]) @ w_out
  const b = rmsnorm(y, gain2)
  return y + (silu(b @ w_gate) * (b @ w_up)) @ w_down
}
