# From a prompt to streamed text: which tokens the model takes next, and the choice among its logits.
import "config.tl"

# Tokens of the prompt that go through the model at once.
const BATCH = 256

struct Sampler {
  temperature: f32  # 0 takes the likeliest token
  top_k: i64        # 0 keeps them all
  top_p: f32
  state: u64  # starts as the seed
}

fn new_sampler(temperature, top_k, top_p, seed) {
  assert(temperature >= 0 && top_k >= 0, "temperature and top_k cannot be negative")
  assert(top_p > 0 && top_p <= 1, "top_p must be above 0, and at most 1")
  return Sampler(temperature, top_k, top_p, seed)
}

# Draws among the top_k likeliest tokens, and of those the fewest that hold top_p of their weight.
fn sample(logits, s: ref Sampler) {
  assert(!any(isnan(logits)), "the model gives NaN, so its weights or its settings are damaged")
  if s.temperature == 0 { return argmax(logits) }
  const count = if s.top_k > 0 { min(s.top_k, len(logits)) } else { len(logits) }
  const (best, tokens) = top_k(logits, count)
  const running = cumsum(exp((best - best[0]) / s.temperature))
  const last = sum(running[:count - 1] < s.top_p * running[count - 1])
  return tokens[sum(running[:last] <= random(s.state) * running[last])]
}

# A text that grows. The model has seen `seen` of its `known` tokens, of which `given` are the prompt.
struct Text {
  tokens: Tensor<i32, [N]>
  given: i64
  known: i64
  seen: i64
  tokenizer: i64
  stream: u64    # the tokenizer's state
  echoes: bool   # whether the prompt is shown
  stops: bool    # at an end token
  settings: i64  # the JSON file that lists those
  has_ended: bool
  started_at: f64
  answered_at: f64
}

fn begin_text(folder, config, tokenizer, context, prompt, chat, steps, stops) {
  assert(steps >= 0, "steps cannot be negative")
  const words = if chat { as_question(folder, tokenizer, prompt) } else { prompt }
  const encoded: Tensor<i32, [P]> = tokenizer_encode(tokenizer, words)
  if P >= context {
    refuse(config, "the prompt has " + str(P) + " tokens, and the context of " + str(context) +
           " must hold an answer too")
  }

  # An empty prompt is the model's own start of a text.
  const given = max(P, 1)
  var tokens: Tensor<i32, [given + max(min(steps, context - given), 0)]>
  if P > 0 { tokens[:P] = encoded } else { tokens[0] = json_int(config.json, "bos_token_id") }

  const path = folder + "/generation_config.json"
  var settings = if file_exists(path) { json_open(path) } else { config.json }
  if !json_has(settings, "eos_token_id") { settings = config.json }
  return Text(tokens, given, known=given, seen=0, tokenizer=tokenizer, stream=0, echoes=!chat,
              stops=stops, settings=settings, has_ended=false, started_at=clock(), answered_at=0)
}

# A user's turn, and the start of the model's, in the markup that its tokenizer knows.
fn as_question(folder, tokenizer, prompt) {
  if tokenizer_id(tokenizer, "<|im_start|>") >= 0 {
    return "<|im_start|>user\n" + prompt + "<|im_end|>\n<|im_start|>assistant\n"
  }
  if tokenizer_id(tokenizer, "<|start_header_id|>") < 0 {
    reject_file(folder, "--chat needs the tokens of ChatML or Llama 3; put the markup in the prompt")
  }
  return "<|start_header_id|>user<|end_header_id|>\n\n" + prompt +
      "<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n"
}

fn is_unfinished(text) { return !text.has_ended && text.known < len(text.tokens) }

fn next_tokens(text) { return text.tokens[text.seen:min(text.seen + BATCH, text.known)] }

# Notes that the model has taken next_tokens. True once it has seen them all, and so has its say.
fn advance(text: ref Text) {
  text.seen = min(text.seen + BATCH, text.known)
  return text.seen == text.known
}

fn spell(text: ref Text, token) {
  return tokenizer_stream(text.tokenizer, token, text.stream, special=false)
}

fn append(text: ref Text, token) {
  if text.known == text.given {
    text.answered_at = clock()
    for i in 0..text.given * text.echoes { write(spell(text, text.tokens[i])) }
  }
  text.tokens[text.known] = token
  text.known += 1
  text.has_ended = text.stops && any(json_ints(text.settings, "eos_token_id") == token)
  if !text.has_ended { write(spell(text, token)) }
}

fn finish(text: ref Text) {
  print(tokenizer_flush(text.tokenizer, text.stream))
  # The first new token comes with the prefill.
  const decoded = text.known - text.given - 1
  if decoded >= 0 { report(speed("prefill", text.given, text.answered_at - text.started_at)) }
  if decoded > 0 { report(speed("decode", decoded, clock() - text.answered_at)) }
}

fn speed(stage, count, seconds) {
  return stage + ": " + str(count) + " tokens at " + str(round(10 * count / seconds) / 10) + " a second"
}
