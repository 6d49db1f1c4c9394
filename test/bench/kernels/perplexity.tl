# How well a Llama model predicts the first tokens of a text.
import "../../../examples/llm/llama.tl"

fn perplexity(model: string, text: string, count: i64) -> f64 {
  const llama = load_decoder(model, read_config(model))
  const tokens: Tensor<i32, [N]> = tokenizer_encode(tokenizer_open(model), text)
  assert(count < N, "the text has only {} tokens", N)
  var cache = decoder_cache(llama, count)
  var surprise: f64 = 0
  for t in 0..count by 64 {
    const chance = log_softmax(to_logits(llama, forward(llama, tokens[t], cache, t.start)))
    surprise -= sum(i) chance[i, tokens[t.start + i + 1]]
  }
  return exp(surprise / count)
}
