# JSON settings and tokenizers. tl-text(7) describes them, and runtime/text holds the C.

extern fn file_exists(path: string) -> bool = tl_file_exists

extern fn json_open(path: string) -> i64 = tl_settings_open
extern fn json_close(file: i64) = tl_settings_close
extern fn json_has(file: i64, key: string) -> bool = tl_settings_has
extern fn json_len(file: i64, key: string) -> i64 = tl_settings_length
extern fn json_int(file: i64, key: string) -> i64 = tl_settings_integer
extern fn json_float(file: i64, key: string) -> f64 = tl_settings_float
extern fn json_bool(file: i64, key: string) -> bool = tl_settings_bool
extern fn json_string(file: i64, key: string) -> string = tl_settings_string
extern fn json_ints(file: i64, key: string) -> Tensor<i64, [_]> = tl_settings_integers
extern fn json_floats(file: i64, key: string) -> Tensor<f64, [_]> = tl_settings_floats

fn json_int_or(file: i64, key: string, fallback: i64) -> i64 {
  return if json_has(file, key) { json_int(file, key) } else { fallback }
}

fn json_float_or(file: i64, key: string, fallback: f64) -> f64 {
  return if json_has(file, key) { json_float(file, key) } else { fallback }
}

fn json_bool_or(file: i64, key: string, fallback: bool) -> bool {
  return if json_has(file, key) { json_bool(file, key) } else { fallback }
}

fn json_string_or(file: i64, key: string, fallback: string) -> string {
  return if json_has(file, key) { json_string(file, key) } else { fallback }
}

extern fn tokenizer_open(path: string) -> i64 = tl_tokenizer_open
extern fn tokenizer_close(tokenizer: i64) = tl_tokenizer_close
extern fn tokenizer_size(tokenizer: i64) -> i64 = tl_tokenizer_size
extern fn tokenizer_id(tokenizer: i64, token: string) -> i32 = tl_tokenizer_id
extern fn tokenizer_encode(tokenizer: i64, text: string, special: bool = true)
    -> Tensor<i32, [_]> = tl_tokenizer_encode
extern fn tokenizer_decode(tokenizer: i64, ids: Tensor<i64, [_]>, special: bool = true)
    -> string = tl_tokenizer_decode

# The text that one more id completes. `state` starts at 0, and holds a character cut short.
extern fn tokenizer_stream(tokenizer: i64, id: i64, state: ref u64, special: bool = true)
    -> string = tl_tokenizer_stream
extern fn tokenizer_flush(tokenizer: i64, state: ref u64) -> string = tl_tokenizer_flush
