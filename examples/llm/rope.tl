# The frequencies of rotary position embedding, and the ways in which models scale them.
import "config.tl"
import "layers.tl"

struct Rope {
  frequency: Tensor<f32, [P]>  # radians a position, for each pair of a head's elements
  gain: f32
}

fn turns_at(rope, start, count) {
  const angle = ((start + iota(count)[:, new]) as f32) * rope.frequency
  return Turns(cos(angle) * rope.gain, sin(angle) * rope.gain)
}

fn load_rope(config, pairs, context) {
  # transformers 5 renamed the group, and moved rope_theta into it.
  const json = config.json
  const group = if json_has(json, "rope_scaling") { "rope_scaling." } else { "rope_parameters." }
  const kind = json_string_or(json, group + "rope_type", json_string_or(json, group + "type", "default"))
  const theta = positive(config, group + "rope_theta", positive(config, "rope_theta", 10000))
  const trained = size(config, group + "original_max_position_embeddings", context)
  const share = json_float_or(json, group + "partial_rotary_factor",
                              json_float_or(json, "partial_rotary_factor", 1))
  if share != 1 || json_has(json, group + "mscale") {
    refuse(config, "RoPE's partial_rotary_factor and mscale are not supported")
  }

  # Every kind slows some frequencies down by `factor`. They differ in which: 1 is wholly, 0 not.
  const plain = theta ** (-(iota(pairs) as f64) / pairs)
  const is_plain = kind == "default" || kind == "dynamic"  # which changes only past the context
  const factor = if is_plain { 1 } else { json_float(json, group + "factor") }
  var slowed: Tensor<f64, [pairs]> = 1
  var gain: f64 = 1
  if kind == "llama3" {
    const low = json_float(json, group + "low_freq_factor")
    const high = json_float(json, group + "high_freq_factor")
    slowed = clamp((high - trained * plain / (2 * pi)) / (high - low), 0, 1)
  } else if kind == "yarn" {
    require_flag(config, group + "truncate", true)
    const fast = pair_that_turns(json_float_or(json, group + "beta_fast", 32), trained, theta, pairs)
    const slow = pair_that_turns(json_float_or(json, group + "beta_slow", 1), trained, theta, pairs)
    const first = max(floor(fast), 0)
    slowed = clamp((iota(pairs) - first) / max(min(ceil(slow), 2 * pairs - 1) - first, 1e-3), 0, 1)
    gain = json_float_or(json, group + "attention_factor", 1 + 0.1 * log(max(factor, 1)))
  } else if kind != "linear" && !is_plain {
    refuse(config, "RoPE scaling of the type " + kind + " is not supported")
  }
  return Rope(plain * (1 - slowed + slowed / factor), gain)
}

# The pair that goes round so many times over the positions that the model was trained on.
fn pair_that_turns(times, trained, theta, pairs) {
  return pairs * log(trained / (2 * pi * times)) / log(theta)
}
