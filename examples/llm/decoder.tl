# The transformer that Llama and Qwen2 share: its sizes, the names of its weights, and the forward
# pass. layers.tl has the arithmetic of a layer.
import "config.tl"
import "layers.tl"
import "rope.tl"

struct Decoder {
  file: i64
  layers: i64
  heads: i64
  cached_heads: i64
  hidden: i64
  context: i64
  eps: f32
  rope: Rope
  embedding: Matrix
  output: Matrix
}

struct DecoderLayer {
  attention_norm: Tensor<f32, [E]>
  q: Matrix, q_bias: Tensor<f32, [Q]>
  k: Matrix, k_bias: Tensor<f32, [K]>
  v: Matrix, v_bias: Tensor<f32, [K]>
  out: Matrix, out_bias: Tensor<f32, [E]>
  mlp_norm: Tensor<f32, [E]>
  gate: Matrix
  up: Matrix
  down: Matrix
}

fn load_decoder(folder, config) {
  require_text(config, "hidden_act", "silu")
  const width = size(config, "hidden_size")
  const heads = size(config, "num_attention_heads")
  const cached_heads = size(config, "num_key_value_heads", heads)
  const head_size = size(config, "head_dim", width / heads)
  if heads % cached_heads != 0 { refuse(config, "num_key_value_heads must divide num_attention_heads") }
  if head_size % 2 != 0 { refuse(config, "head_dim must be even") }
  const context = size(config, "max_position_embeddings")
  const vocabulary = size(config, "vocab_size")
  const table = "model.embed_tokens.weight"
  const is_tied = json_bool_or(config.json, "tie_word_embeddings", false)
  const file = open_weights(folder)
  for i in 0..safetensors_count(file) { prepare(file, safetensors_name(file, i)) }
  return Decoder(
    file, size(config, "num_hidden_layers"), heads, cached_heads,
    hidden=size(config, "intermediate_size"),
    context=context,
    eps=positive(config, "rms_norm_eps", 1e-6),
    rope=load_rope(config, max(head_size / 2, 1), context),
    embedding=Matrix(file, table, vocabulary, width),
    output=Matrix(file, if is_tied { table } else { "lm_head.weight" }, vocabulary, width))
}

fn head_size(m) { return 2 * len(m.rope.frequency) }

fn decoder_cache(m, tokens) { return new_cache(m.layers, m.cached_heads, tokens, head_size(m)) }

fn layer_weights(m, layer) {
  const E = m.embedding.columns
  const Q = m.heads * head_size(m)
  const K = m.cached_heads * head_size(m)
  const at = layer_key("model.layers.", layer, ".")
  return DecoderLayer(
    vector(m.file, at + "input_layernorm.weight", E),
    Matrix(m.file, at + "self_attn.q_proj.weight", Q, E), bias(m.file, at + "self_attn.q_proj.bias", Q),
    Matrix(m.file, at + "self_attn.k_proj.weight", K, E), bias(m.file, at + "self_attn.k_proj.bias", K),
    Matrix(m.file, at + "self_attn.v_proj.weight", K, E), bias(m.file, at + "self_attn.v_proj.bias", K),
    Matrix(m.file, at + "self_attn.o_proj.weight", E, Q), bias(m.file, at + "self_attn.o_proj.bias", E),
    vector(m.file, at + "post_attention_layernorm.weight", E),
    Matrix(m.file, at + "mlp.gate_proj.weight", m.hidden, E),
    Matrix(m.file, at + "mlp.up_proj.weight", m.hidden, E),
    Matrix(m.file, at + "mlp.down_proj.weight", E, m.hidden))
}

# The last layer's output for these tokens, which follow the `start` that the cache holds.
fn forward(m, tokens, cache: ref Cache, start) {
  const turns = turns_at(m.rope, start, len(tokens))
  var x = look_up(m.embedding, tokens)
  for layer in 0..m.layers {
    x = decoder_layer(x, layer_weights(m, layer), cache, layer, start, turns, m.heads, m.eps)
  }
  return x
}

fn to_logits(m, x) {
  return linear(rmsnorm(x, vector(m.file, "model.norm.weight", dim(x, 1)), m.eps), m.output)
}

# The logits after each of these tokens, which are taken `batch` at a time.
fn all_logits(m, tokens, batch) {
  var cache = decoder_cache(m, len(tokens))
  var logits: Tensor<f32, [len(tokens), m.output.rows]>
  for t in 0..len(tokens) by batch { logits[t] = to_logits(m, forward(m, tokens[t], cache, t.start)) }
  return logits
}
