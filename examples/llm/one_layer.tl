# One layer of Llama or Qwen2 as a function of tensors, which is what Tensix takes. The arithmetic is
# that of layers.tl, as in the whole models. `make llm-check` runs it on real weights.
import "layers.tl"

type W = bf16
const HEADS = 9

struct Weights {
  attention_norm: Tensor<W, [E]>
  q: Tensor<W, [Q, E]>, q_bias: Tensor<W, [Q]>
  k: Tensor<W, [K, E]>, k_bias: Tensor<W, [K]>
  v: Tensor<W, [K, E]>, v_bias: Tensor<W, [K]>
  out: Tensor<W, [E, Q]>, out_bias: Tensor<W, [E]>
  mlp_norm: Tensor<W, [E]>
  gate: Tensor<W, [F, E]>
  up: Tensor<W, [F, E]>
  down: Tensor<W, [E, F]>
}

fn layer(x: Tensor<f32, [T, E]>, w: Weights, cache: ref Cache, start: i64, turns: Turns, eps: f32)
    -> Tensor<f32, [T, E]> {
  return decoder_layer(x, w, cache, 0, start, turns, HEADS, eps)
}
