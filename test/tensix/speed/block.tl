# A transformer block as one program, and the operations that a library would launch for it.
type T = bf16
type Stored = f32  # what the block keeps between its products
const S = 512
const D = 1024
const F = 4096
const HEADS = 4
const E = D / HEADS

fn heads(x) { return permute(reshape(x, [S, HEADS, E]), [1, 0, 2]) }
fn joined(x) { return reshape(permute(x, [1, 0, 2]), [S, D]) }

fn block(x: Tensor<T, [S, D]>, wq: Tensor<T, [D, D]>, wk: Tensor<T, [D, D]>, wv: Tensor<T, [D, D]>,
         wo: Tensor<T, [D, D]>, w1: Tensor<T, [D, F]>, w2: Tensor<T, [F, D]>) -> Tensor<T, [S, D]> {
  const a = rmsnorm(x, 1)
  const q = (a @ wq) as Stored
  const k = (a @ wk) as Stored
  const v = (a @ wv) as Stored
  const mixed = (softmax(heads(q) @ transpose(heads(k)) * rsqrt(E)) @ heads(v)) as Stored
  const y = (x + joined(mixed) @ wo) as Stored
  const hidden = gelu((rmsnorm(y, 1) as Stored) @ w1) as Stored
  return y + hidden @ w2
}

fn norm(x: Tensor<T, [S, D]>) -> Tensor<T, [S, D]> { return rmsnorm(x, 1) }
fn project(x: Tensor<T, [S, D]>, w: Tensor<T, [D, D]>) -> Tensor<T, [S, D]> { return x @ w }
fn split(x: Tensor<T, [S, D]>) -> Tensor<T, [HEADS, S, E]> { return heads(x) }
fn flip(k: Tensor<T, [HEADS, S, E]>) -> Tensor<T, [HEADS, E, S]> { return transpose(k) }
fn score(q: Tensor<T, [HEADS, S, E]>, k: Tensor<T, [HEADS, E, S]>) -> Tensor<T, [HEADS, S, S]> {
  return q @ k
}
fn scale(s: Tensor<T, [HEADS, S, S]>) -> Tensor<T, [HEADS, S, S]> { return s * rsqrt(E) }
fn weigh(s: Tensor<T, [HEADS, S, S]>) -> Tensor<T, [HEADS, S, S]> { return softmax(s) }
fn mix(p: Tensor<T, [HEADS, S, S]>, v: Tensor<T, [HEADS, S, E]>) -> Tensor<T, [HEADS, S, E]> {
  return p @ v
}
fn join(x: Tensor<T, [HEADS, S, E]>) -> Tensor<T, [S, D]> { return joined(x) }
fn add(x: Tensor<T, [S, D]>, y: Tensor<T, [S, D]>) -> Tensor<T, [S, D]> { return x + y }
fn up(x: Tensor<T, [S, D]>, w: Tensor<T, [D, F]>) -> Tensor<T, [S, F]> { return x @ w }
fn activate(x: Tensor<T, [S, F]>) -> Tensor<T, [S, F]> { return gelu(x) }
fn down(x: Tensor<T, [S, F]>, w: Tensor<T, [F, D]>) -> Tensor<T, [S, D]> { return x @ w }
