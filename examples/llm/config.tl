# A model's config.json. Whatever a model here cannot honour is refused, never ignored.

struct Config {
  json: i64
  path: string
}

fn open_config(folder, model_type) {
  const path = folder + "/config.json"
  const config = Config(json_open(path), path)
  const found = json_string(config.json, "model_type")
  if found != model_type {
    const is_known = found == "llama" || found == "qwen2" || found == "gpt2"
    const advice = if is_known { "; use " + found + ".tl" } else { "" }
    refuse(config, "the architecture is '" + found + "', but this program runs " + model_type + advice)
  }
  if json_has(config.json, "quantization_config") {
    refuse(config, "the weights are quantised already; fetch the original, and use -D WEIGHTS=q8 or q4")
  }
  return config
}

fn refuse(config, cause) { reject_file(config.path, cause) }

# A size, which may be left out if there is a fallback.
fn size(config, key, fallback = 0) {
  const is_stated = fallback == 0 || json_has(config.json, key)
  const n = if is_stated { json_int(config.json, key) } else { fallback }
  if n < 1 || n > 1 << 30 { refuse(config, key + " cannot be " + str(n)) }
  return max(n, 1)
}

fn positive(config, key, fallback) {
  const x = json_float_or(config.json, key, fallback)
  if x <= 0 || x == inf { refuse(config, key + " cannot be " + str(x)) }
  return x
}

fn require_text(config, key, supported) {
  const found = json_string_or(config.json, key, supported)
  if found != supported { refuse(config, key + " is " + found + ", but only " + supported + " is supported") }
}

fn require_flag(config, key, supported) {
  if json_bool_or(config.json, key, supported) != supported {
    refuse(config, key + " is " + str(!supported) + ", which is not supported")
  }
}
