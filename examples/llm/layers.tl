# The layers that the models share. They take tensors, so they compile for any target.
import "weights.tl"

type CACHE = f32

# The keys and values of the tokens so far, for each of L layers and G heads.
struct Cache {
  keys: Tensor<CACHE, [L, G, S, D]>
  values: Tensor<CACHE, [L, G, S, D]>
}

fn new_cache(L, G, S, D) {
  var cache: Cache
  return cache
}

# [T, H * D] as [H, T, D].
fn split_heads(x, H, D) {
  var heads: Tensor<f32, [H, len(x), D]>
  heads[h, t, d] = x[t, h * D + d]
  return heads
}

# The cosine and sine of each token's angle, for each pair of a head's elements.
struct Turns {
  cos: Tensor<f32, [T, P]>
  sin: Tensor<f32, [T, P]>
}

# Rotary position embedding, of heads whose element p is paired with element P + p.
fn rotate(x, turns) {
  const P = dim(turns.cos, 1)
  const first = x[:, :, :P]
  const second = x[:, :, P:]
  return concat(first * turns.cos - second * turns.sin, second * turns.cos + first * turns.sin,
                axis=2)
}

# Causal attention for the T tokens from position `start` on, whose k and v join the cache. The H
# heads of queries share its G heads. tlc streams this formula: the scores are never stored whole.
fn attend(q, k, v, cache: ref Cache, layer, start) {
  const H = dim(q, 0)
  const T = dim(q, 1)
  const D = dim(q, 2)
  const sharing = H / len(k)
  const end = start + T
  cache.keys[layer, :, start:end] = k
  cache.values[layer, :, start:end] = v
  const keys = cache.keys[layer, :, :end]
  const values = cache.values[layer, :, :end]

  var score: Tensor<f32, [H, T, end]>
  score[h, t, s] =
      where(s <= start + t, sum(d) q[h, t, d] * keys[h / sharing, s, d] * rsqrt(D), -inf)
  const weight = softmax(score)

  var y: Tensor<f32, [T, H, D]>
  y[t, h, d] = sum(s) weight[h, t, s] * values[h / sharing, s, d]
  return reshape(y, [T, H * D])
}

# One layer of Llama or Qwen2, on the T rows of x. `w` is a struct of its weights.
fn decoder_layer(x, w, cache: ref Cache, layer, start, turns, heads, eps) {
  const G = dim(cache.keys, 1)
  const D = dim(cache.keys, 3)
  const a = rmsnorm(x, w.attention_norm, eps)
  const q = rotate(split_heads(linear(a, w.q) + w.q_bias, heads, D), turns)
  const k = rotate(split_heads(linear(a, w.k) + w.k_bias, G, D), turns)
  const v = split_heads(linear(a, w.v) + w.v_bias, G, D)
  const mixed = x + linear(attend(q, k, v, cache, layer, start), w.out) + w.out_bias

  const m = rmsnorm(mixed, w.mlp_norm, eps)
  return mixed + linear(silu(linear(m, w.gate)) * linear(m, w.up), w.down)
}
