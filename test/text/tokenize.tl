# The library's tokenizer as entry points, for binding.py.

fn open(path: string) -> i64 { return tokenizer_open(path) }

fn close(tokenizer: i64) { tokenizer_close(tokenizer) }

fn encode(tokenizer: i64, text: string, special: bool) -> Tensor<i32, [_]> {
  return tokenizer_encode(tokenizer, text, special)
}

fn decode(tokenizer: i64, ids: Tensor<i32, [N]>, special: bool) -> string {
  return tokenizer_decode(tokenizer, ids, special)
}

# What each id completes and what the end does, with a mark between them.
fn stream(tokenizer: i64, ids: Tensor<i32, [N]>, mark: string) -> string {
  var state: u64
  var text = ""
  for i in 0..N { text = text + tokenizer_stream(tokenizer, ids[i], state) + mark }
  return text + tokenizer_flush(tokenizer, state)
}
