# Llama 2, Llama 3 and their kin, such as SmolLM2, from a Hugging Face folder:
#
#   tlc run llama.tl --model DIR --prompt "Once upon a time" --steps 64 --temperature 0
#
# decoder.tl has the forward pass, layers.tl its layer, and generate.tl the sampler.
import "decoder.tl"
import "generate.tl"

fn read_config(folder) {
  const config = open_config(folder, "llama")
  require_flag(config, "mlp_bias", false)
  return config
}

fn main(model: string, prompt: string = "", chat: bool = false, steps: i64 = 256, stops: bool = true,
        temperature: f32 = 0.8, top_k: i64 = 40, top_p: f32 = 0.95, seed: u64 = 1) {
  var sampler = new_sampler(temperature, top_k, top_p, seed)
  const config = read_config(model)
  const tokenizer = tokenizer_open(model)
  const llama = load_decoder(model, config)
  var text = begin_text(model, config, tokenizer, llama.context, prompt, chat, steps, stops)
  var cache = decoder_cache(llama, len(text.tokens))
  while is_unfinished(text) {
    const x = forward(llama, next_tokens(text), cache, text.seen)
    if advance(text) { append(text, sample(to_logits(llama, x[len(x) - 1, new])[0], sampler)) }
  }
  finish(text)
}

# The logits after each of these tokens.
fn logits(model: string, tokens: Tensor<i32, [T]>, batch: i64 = BATCH) -> Tensor<f32, [T, _]> {
  return all_logits(load_decoder(model, read_config(model)), tokens, batch)
}
