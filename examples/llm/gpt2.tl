# GPT-2, from a Hugging Face folder:
#
#   tlc run gpt2.tl --model DIR --prompt "Once upon a time" --steps 64 --temperature 0
import "generate.tl"
import "layers.tl"

struct Gpt2 {
  file: i64
  prefix: string  # of the names of its tensors
  layers: i64
  heads: i64
  head_size: i64
  hidden: i64
  eps: f32
  words: Matrix
  positions: Matrix
  output: Matrix
}

fn read_config(folder) {
  const config = open_config(folder, "gpt2")
  require_text(config, "activation_function", "gelu_new")
  require_flag(config, "scale_attn_weights", true)
  require_flag(config, "scale_attn_by_inverse_layer_idx", false)
  return config
}

fn load(folder, config) {
  const heads = size(config, "n_head")
  if size(config, "n_embd") % heads != 0 { refuse(config, "n_head must divide n_embd") }
  const head_size = size(config, "n_embd") / heads
  const E = heads * head_size

  const file = open_weights(folder)
  const prefix = if safetensors_has(file, "wte.weight") { "" } else { "transformer." }
  const words = Matrix(file, prefix + "wte.weight", size(config, "vocab_size"), E)
  const positions = Matrix(file, prefix + "wpe.weight", size(config, "n_positions"), E)
  const is_tied = json_bool_or(config.json, "tie_word_embeddings", true)
  const output = Matrix(file, if is_tied { words.name } else { "lm_head.weight" }, words.rows, E)
  # Backwards, so that the largest matrix is made while there is most room.
  const count = safetensors_count(file)
  for i in 0..count {
    const name = safetensors_name(file, count - 1 - i)
    prepare(file, name, is_transposed=name != words.name && name != positions.name && name != output.name)
  }
  return Gpt2(file, prefix, size(config, "n_layer"), heads, head_size,
              hidden=size(config, "n_inner", 4 * E),
              eps=positive(config, "layer_norm_epsilon", 1e-5),
              words=words, positions=positions, output=output)
}

fn norm(m, x, name) {
  const E = dim(x, 1)
  return layernorm(x, vector(m.file, name + ".weight", E), vector(m.file, name + ".bias", E), m.eps)
}

# GPT-2 stores these matrices with a row for each input.
fn dense(m, x, name, outputs) {
  const weight = Matrix(m.file, name + ".weight", outputs, dim(x, 1))
  return linear(x, weight, is_transposed=true) + vector(m.file, name + ".bias", outputs)
}

fn block(m, x, cache: ref Cache, layer, start) {
  const at = layer_key(m.prefix + "h.", layer, ".")
  const H = m.heads
  const E = dim(x, 1)
  const qkv = split_heads(dense(m, norm(m, x, at + "ln_1"), at + "attn.c_attn", 3 * E), 3 * H, m.head_size)
  const attended = attend(qkv[:H], qkv[H:2 * H], qkv[2 * H:], cache, layer, start)
  const mixed = x + dense(m, attended, at + "attn.c_proj", E)

  const hidden = gelu_tanh(dense(m, norm(m, mixed, at + "ln_2"), at + "mlp.c_fc", m.hidden))
  return mixed + dense(m, hidden, at + "mlp.c_proj", E)
}

# The last layer's output for these tokens, which follow the `start` that the cache holds.
fn forward(m, tokens, cache: ref Cache, start) {
  var x = look_up(m.words, tokens) + look_up(m.positions, start + iota(len(tokens)))
  for layer in 0..m.layers { x = block(m, x, cache, layer, start) }
  return x
}

fn to_logits(m, x) { return linear(norm(m, x, m.prefix + "ln_f"), m.output) }

fn main(model: string, prompt: string = "", chat: bool = false, steps: i64 = 256, stops: bool = true,
        temperature: f32 = 0.8, top_k: i64 = 40, top_p: f32 = 0.95, seed: u64 = 1) {
  var sampler = new_sampler(temperature, top_k, top_p, seed)
  const config = read_config(model)
  const tokenizer = tokenizer_open(model)
  const gpt2 = load(model, config)
  var text = begin_text(model, config, tokenizer, gpt2.positions.rows, prompt, chat, steps, stops)
  var cache = new_cache(gpt2.layers, gpt2.heads, len(text.tokens), gpt2.head_size)
  while is_unfinished(text) {
    const x = forward(gpt2, next_tokens(text), cache, text.seen)
    if advance(text) { append(text, sample(to_logits(gpt2, x[len(x) - 1, new])[0], sampler)) }
  }
  finish(text)
}

# The logits after each of these tokens, which are taken `batch` at a time.
fn logits(model: string, tokens: Tensor<i32, [T]>, batch: i64 = BATCH) -> Tensor<f32, [T, _]> {
  const gpt2 = load(model, read_config(model))
  var cache = new_cache(gpt2.layers, gpt2.heads, T, gpt2.head_size)
  var all: Tensor<f32, [T, gpt2.output.rows]>
  for t in 0..T by batch { all[t] = to_logits(gpt2, forward(gpt2, tokens[t], cache, t.start)) }
  return all
}
